/* floor LIST [COMMAND...]
 *
 * The least that a repeat launch can cost: it looks once at each path that gpuvet looks at, does
 * nothing with what it sees, and becomes the command. Each line of LIST is a letter and a path:
 * `r` reads the start of a file, `l` lists a folder, and any other only asks for its status. */
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char list[1 << 20], bytes[4096];

static ssize_t read_start(const char *path, char *to, size_t room)
{
    int file = open(path, O_RDONLY);
    if (file < 0) return -1;
    ssize_t size = read(file, to, room);
    close(file);
    return size;
}

static void list_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder) return;
    while (readdir(folder)) continue;
    closedir(folder);
}

int main(int count, char **words)
{
    if (count < 2 || read_start(words[1], list, sizeof list - 1) <= 0) return 2;
    struct stat status;
    for (char *line = strtok(list, "\n"); line; line = strtok(NULL, "\n")) {
        if (*line == 'r')
            read_start(line + 1, bytes, sizeof bytes);
        else if (*line == 'l')
            list_folder(line + 1);
        else
            stat(line + 1, &status);
    }
    return count > 2 && execvp(words[2], words + 2);
}
