#include <stdio.h>
int main(void) { int n; return scanf("%d", &n) != 1 || printf("%f\n", n / 2.0) < 0; }
