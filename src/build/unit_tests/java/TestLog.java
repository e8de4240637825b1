package casejudge;

import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Starts JUnit, and tells casejudge which test is running and how it ended.
 *
 * <p>{@code judge/unit_tests/log.rs} describes the log, and {@code exec/supervisor/steps.rs} the step counter.
 */
public final class TestLog {
    /** Runs the tests of one version of JUnit. */
    interface Framework {
        void run(TestLog log, List<Class<?>> classes) throws Exception;
    }

    private static final byte[] STEP_MARK = "\0casejudge step\0".getBytes(StandardCharsets.UTF_8);
    private static final int LONGEST_TEXT = 1 << 16;
    private static final String[] FRAMEWORK_PACKAGES = {
        "org.junit.", "junit.", "org.hamcrest.", "org.assertj.", "casejudge.", "java.base/", "sun.reflect."
    };

    /** The listed tests that have no result yet. It is empty if there is no list, and all tests are to run. */
    final Set<String> pending = new LinkedHashSet<>();
    /** The tests that already have a result. */
    final Set<String> done = new HashSet<>();

    private final OutputStream records = new FileOutputStream(System.getenv("CASEJUDGE_TEST_LOG"), true);
    private final OutputStream counter = new FileOutputStream(System.getenv("CASEJUDGE_STEP_COUNTER"), true);
    private final OutputStream output = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out));
    private final List<Throwable> problems = new ArrayList<>();
    private boolean isInTest;
    private boolean isSkipped;
    private long beganCpu;
    private long beganWall;

    private TestLog() throws IOException {
        for (String line : new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\0")) {
            if (!line.isEmpty()) {
                (line.charAt(0) == '+' ? pending : done).add(line.substring(1));
            }
        }
        PrintStream stream = new PrintStream(output, true, "UTF-8") {
            // Solutions often close a writer that wraps System.out.
            @Override
            public void close() {
                flush();
            }
        };
        System.setOut(stream);
        System.setErr(stream);
    }

    /** The arguments are the names of the {@link Framework}s to use, {@code --}, and the teacher's classes. */
    public static void main(String[] arguments) throws Exception {
        TestLog log = new TestLog();
        log.setUp("");
        List<String> words = List.of(arguments);
        int separator = words.indexOf("--");
        try {
            List<Class<?>> classes = new ArrayList<>();
            for (String name : words.subList(separator + 1, words.size())) {
                addWithStaticMembers(Class.forName(name, false, TestLog.class.getClassLoader()), classes);
            }
            for (String name : words.subList(0, separator)) {
                ((Framework) Class.forName(name).getDeclaredConstructor().newInstance()).run(log, classes);
            }
        } catch (Throwable error) {
            // JUnit 5 does not catch an OutOfMemoryError.
            log.addProblem(error);
            log.end();
            Runtime.getRuntime().halt(1);
        }
        log.record("finished", "");
        Runtime.getRuntime().halt(0);
    }

    private static void addWithStaticMembers(Class<?> type, List<Class<?>> classes) {
        if (!Modifier.isAbstract(type.getModifiers())) {
            classes.add(type);
        }
        for (Class<?> member : type.getDeclaredClasses()) {
            if (Modifier.isStatic(member.getModifiers())) {
                addWithStaticMembers(member, classes);
            }
        }
    }

    /** Returns what the names of a class's tests start with. */
    static String prefixOf(String className) {
        return className.replace('$', '.').concat(".");
    }

    /** Begins work that is done for all the tests whose names start with {@code prefix}. */
    void setUp(String prefix) {
        begin("set-up", prefix, false);
    }

    void start(String name) {
        done.add(name);
        begin("test", name, true);
    }

    void disabled(String name) {
        start(name);
        end("disabled", "");
    }

    void addProblem(Throwable error) {
        problems.add(error);
    }

    void addSkip(Throwable reason) {
        isSkipped |= problems.isEmpty();
        problems.add(reason);
    }

    /** Ends the step with the problems that were added to it, or as a pass if there are none. */
    void end() {
        if (problems.isEmpty()) {
            end("passed", "");
            return;
        }
        StringBuilder text = new StringBuilder();
        for (Throwable problem : problems) {
            appendTrace(problem, text);
        }
        Throwable first = problems.get(0);
        boolean hasTimedOut = first.getClass().getName().matches(".*(TestTimedOut|Timeout)Exception")
                || String.valueOf(first.getMessage()).contains("execution timed out after");
        end(hasTimedOut ? "timed-out" : isSkipped ? "skipped" : first instanceof AssertionError ? "failed" : "raised",
                text.toString());
        // JUnit cannot stop the thread of such a test, so the judge has to start a new process for the rest.
        if (hasTimedOut) {
            Runtime.getRuntime().halt(1);
        }
    }

    private static void appendTrace(Throwable error, StringBuilder text) {
        StringWriter trace = new StringWriter();
        error.printStackTrace(new PrintWriter(trace));
        for (String line : trace.toString().split("\n")) {
            boolean isFrameworks = false;
            for (String name : FRAMEWORK_PACKAGES) {
                isFrameworks |= line.trim().replace("app//", "").startsWith("at ".concat(name));
            }
            if (!isFrameworks && text.length() < LONGEST_TEXT) {
                text.append(line, 0, Math.min(line.length(), LONGEST_TEXT)).append('\n');
            }
        }
    }

    private void end(String outcome, String text) {
        record(outcome, text);
        count(false);
    }

    private void begin(String kind, String name, boolean isTest) {
        problems.clear();
        isSkipped = false;
        record(kind, name);
        write(output, STEP_MARK);
        count(isTest);
        beganCpu = cpuNanos();
        beganWall = System.nanoTime();
    }

    private void count(boolean isTest) {
        write(counter, new byte[isTest == isInTest ? 2 : 1]);
        isInTest = isTest;
    }

    private void record(String kind, String text) {
        String cpu = Double.toString((cpuNanos() - beganCpu) / 1e9);
        String wall = Double.toString((System.nanoTime() - beganWall) / 1e9);
        write(output, new byte[0]);
        write(records, String.join("\0", kind, cpu, wall, text.replace("\0", "\\0"), "").getBytes(StandardCharsets.UTF_8));
    }

    private static long cpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO).toNanos();
    }

    private static void write(OutputStream stream, byte[] bytes) {
        try {
            stream.write(bytes);
            stream.flush();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
