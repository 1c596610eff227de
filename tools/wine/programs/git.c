// Stands in for git.exe. It leaves its call in a folder under C:\calls, where git.py answers it.
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static FILE *open_file(const char *name, const char *mode) {
    FILE *file = fopen(name, mode);
    if (!file) exit(128);
    return file;
}

static void copy_and_close(FILE *from, FILE *to) {
    _setmode(_fileno(from), _O_BINARY);
    _setmode(_fileno(to), _O_BINARY);
    for (int byte; (byte = getc(from)) != EOF;) putc(byte, to);
    fclose(from);
    fclose(to);
}

int wmain(int count, wchar_t **words) {
    char folder[MAX_PATH];
    sprintf(folder, "C:\\calls\\%lu-%lu", GetCurrentProcessId(), GetTickCount());
    if (!CreateDirectoryA(folder, NULL) || !SetCurrentDirectoryA(folder)) return 128;

    FILE *arguments = open_file("arguments", "wb");
    for (int index = 1; index < count; index++) {
        fwrite(words[index], sizeof(wchar_t), wcslen(words[index]) + 1, arguments);
    }
    fclose(arguments);
    copy_and_close(stdin, open_file("input", "wb"));
    fclose(open_file("asked", "wb"));

    while (_access("answered", 0) != 0) Sleep(5);
    copy_and_close(open_file("output", "rb"), stdout);
    copy_and_close(open_file("errors", "rb"), stderr);
    return getc(open_file("status", "rb"));
}
