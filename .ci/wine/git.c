/* A git.exe for wine, which passes its arguments, environment, streams and exit status to and from a Linux program.
 *
 * Wine can start a Linux program, but cannot wait for one or give it a pipe. So this calls the kernel itself.
 * RELAY, the program's path, is defined when compiling. x86-64 only.
 */
#include <stdlib.h>
#include <windows.h>

enum { READ = 0, WRITE = 1, CLOSE = 3, SIGACTION = 13, DUP2 = 33, FORK = 57, EXECVE = 59, WAIT4 = 61, CHDIR = 80,
       EXIT_GROUP = 231, PIPE2 = 293 };
enum { INTERRUPTED = -4, CHILD_SIGNAL = 17, CLOSE_ON_EXEC = 02000000, COULD_NOT_RUN = 127 };

static INT64 kernel(INT64 call, INT64 a, INT64 b, INT64 c, INT64 d) {
    INT64 result;
    do {
        register INT64 fourth __asm__("r10") = d;
        __asm__ volatile("syscall" : "=a"(result) : "a"(call), "D"(a), "S"(b), "d"(c), "r"(fourth) : "rcx", "r11", "memory");
    } while (result == INTERRUPTED);
    return result;
}

static char **in_utf8(wchar_t **texts) {
    int count = 0;
    while (texts[count]) count++;
    char **converted = calloc(count + 1, sizeof *converted);
    for (int i = 0; i < count; i++) {
        int size = WideCharToMultiByte(CP_UTF8, 0, texts[i], -1, NULL, 0, NULL, NULL);
        converted[i] = malloc(size);
        WideCharToMultiByte(CP_UTF8, 0, texts[i], -1, converted[i], size, NULL, NULL);
    }
    return converted;
}

static int input[2], output[2], errors[2];

static DWORD WINAPI pass_input(void *started) {
    SetEvent(started);
    char buffer[65536];
    DWORD size;
    INT64 written = 0;
    while (written >= 0 && ReadFile(GetStdHandle(STD_INPUT_HANDLE), buffer, sizeof buffer, &size, NULL) && size)
        for (DWORD done = 0; written >= 0 && done < size; done += written)
            written = kernel(WRITE, input[1], (INT64)(buffer + done), size - done, 0);
    return kernel(CLOSE, input[1], 0, 0, 0);
}

static DWORD WINAPI pass_output(void *pipe) {
    HANDLE stream = GetStdHandle(pipe == output ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
    int source = ((int *)pipe)[0];
    char buffer[65536];
    DWORD written;
    INT64 size;
    while ((size = kernel(READ, source, (INT64)buffer, sizeof buffer, 0)) > 0)
        if (!WriteFile(stream, buffer, size, &written, NULL)) break;
    return kernel(CLOSE, source, 0, 0, 0);
}

int wmain(int count, wchar_t **wide_arguments, wchar_t **wide_environment) {
    char **arguments = in_utf8(wide_arguments), **environment = in_utf8(wide_environment);
    char *(*unix_name)(wchar_t *) = (void *)GetProcAddress(GetModuleHandleA("kernel32"), "wine_get_unix_file_name");
    char *folder = unix_name(L".");

    INT64 default_action[4] = {0}; /* if the signal is ignored, the exit status is lost */
    kernel(SIGACTION, CHILD_SIGNAL, (INT64)default_action, 0, 8);
    int *pipes[] = {input, output, errors};
    for (int i = 0; i < 3; i++)
        if (kernel(PIPE2, (INT64)pipes[i], CLOSE_ON_EXEC, 0, 0) < 0) return COULD_NOT_RUN;

    INT64 child = kernel(FORK, 0, 0, 0, 0);
    if (child < 0) return COULD_NOT_RUN;
    if (child == 0) {
        kernel(DUP2, input[0], 0, 0, 0);
        kernel(DUP2, output[1], 1, 0, 0);
        kernel(DUP2, errors[1], 2, 0, 0);
        if (kernel(CHDIR, (INT64)folder, 0, 0, 0) == 0) kernel(EXECVE, (INT64)RELAY, (INT64)arguments, (INT64)environment, 0);
        kernel(EXIT_GROUP, COULD_NOT_RUN, 0, 0, 0);
    }
    kernel(CLOSE, input[0], 0, 0, 0);
    kernel(CLOSE, output[1], 0, 0, 0);
    kernel(CLOSE, errors[1], 0, 0, 0);

    HANDLE started = CreateEventW(NULL, TRUE, FALSE, NULL);
    CreateThread(NULL, 0, pass_input, started, 0, NULL);
    HANDLE passing_errors = CreateThread(NULL, 0, pass_output, errors, 0, NULL);
    pass_output(output);
    WaitForSingleObject(passing_errors, INFINITE);
    WaitForSingleObject(started, INFINITE); /* wine complains of an exit while a thread is starting */

    int status;
    if (kernel(WAIT4, child, (INT64)&status, 0, 0) < 0) return COULD_NOT_RUN;
    int signal = status & 0x7f;
    return signal ? 128 + signal : (status >> 8) & 0xff;
}
