// What a scripted worker cannot do in Wine's cmd.
//
//   probe wait FILE           makes FILE, and then waits for two minutes
//   probe record FILE WORD…   writes each WORD to FILE, on a line of its own
#include <stdio.h>
#include <string.h>
#include <windows.h>

int main(int count, char **words) {
    FILE *file = count < 3 ? NULL : fopen(words[2], "wb");
    if (!file) return 2;
    for (int index = 3; index < count; index++) fprintf(file, "%s\n", words[index]);
    fclose(file);
    if (strcmp(words[1], "wait") == 0) Sleep(120 * 1000);
    return 0;
}
