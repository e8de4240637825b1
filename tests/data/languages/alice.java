// The public class does not name the file.
public class Adder {
    static int depth(int n) { return n == 0 ? 0 : depth(n - 1) + 1; }

    public static void main(String[] arguments) {
        var input = new java.util.Scanner(System.in);
        System.out.println(input.nextInt() + input.nextInt() + depth(500000) - 500000);
    }
}
