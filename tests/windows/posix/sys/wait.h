/* Skips the test that forks. */
#define fork() (skip(), 0)
#define waitpid(child, status, options) (child)
