/* Finds the FMU's resources folder. pythonfmu decodes no URI, and crashes on a folder that is not there. */
#include "loader.h"

#include <ctype.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool is_utf8(const char *text) {
    iconv_t check = iconv_open("UTF-8", "UTF-8");
    size_t length = strlen(text), room = length;
    char *copy = malloc(length + 1), *from = (char *)text, *to = copy;
    bool valid = copy && iconv(check, &from, &length, &to, &room) != (size_t)-1;
    free(copy);
    iconv_close(check);
    return valid;
}

/* Takes file:/x, file:///x, file://localhost/x and /x. Hosts leave # and ? unescaped, so both are path. */
static char *path_of_uri(const char *uri) {
    if (strncasecmp(uri, "file:", 5) == 0) uri += 5;
    if (strncasecmp(uri, "//localhost/", 12) == 0) uri += 11;
    char *path = calloc(strlen(uri) + 1, 1);
    for (char *next = path; path && *uri; next++) {
        if (uri[0] == '%' && isxdigit((unsigned char)uri[1]) && isxdigit((unsigned char)uri[2])) {
            *next = (char)strtol((char[]){uri[1], uri[2], '\0'}, NULL, 16);
            uri += 3;
        } else {
            *next = *uri++;
        }
    }
    return path;
}

/* This library lies in binaries/linux64. */
static char *path_beside_library(void) {
    Dl_info library;
    char *path;
    if (!dladdr((void *)path_beside_library, &library)) return NULL;
    const char *file = library.dli_fname, *name = strrchr(file, '/');
    return name && asprintf(&path, "%.*s/../../resources", (int)(name - file), file) >= 0 ? path : NULL;
}

/* The full path, if the folder holds a model. Frees its argument. */
static char *if_resources(char *path) {
    int folder = path ? open(path, O_PATH | O_CLOEXEC) : -1;
    char *full = NULL;
    if (folder >= 0) {
        if (faccessat(folder, "slavemodule.txt", R_OK, 0) == 0) full = realpath(path, NULL);
        close(folder);
    }
    free(path);
    return full;
}

char *find_resources(const char *uri) {
    char *path = uri ? if_resources(path_of_uri(uri)) : NULL;
    if (!path) path = if_resources(path_beside_library()); /* the host gave no URI, or did not escape a % */
    if (!path || (is_utf8(path) && !strstr(path, "%20"))) return path;

    /* pythonfmu would mangle this path, so name the folder by a descriptor. Python keeps the name, so it stays open. */
    int folder = open(path, O_PATH | O_CLOEXEC);
    free(path);
    return folder >= 0 && asprintf(&path, "/proc/self/fd/%d", folder) >= 0 ? path : NULL;
}
