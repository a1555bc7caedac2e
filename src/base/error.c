#include "base/error.h"

#include "base/buffer.h"
#include "base/text/glyph.h"

#include <errno.h>
#include <string.h>

static char *message_join(const char *format, va_list arguments, const char *cause)
{
    struct buffer text = {0};
    buffer_vprintf(&text, format, arguments);
    if (cause)
        buffer_printf(&text, ": %s", cause);
    return buffer_take_text(&text);
}

struct error *error_new(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error error = {0, message_join(format, arguments, NULL)};
    va_end(arguments);
    return xmemdup(&error, sizeof error);
}

struct error *error_errno(const char *format, ...)
{
    int code = errno;
    va_list arguments;
    va_start(arguments, format);
    struct error error = {code, message_join(format, arguments, strerror(code))};
    va_end(arguments);
    return xmemdup(&error, sizeof error);
}

struct error *error_wrap(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    AUTO_FREE char *cause = error->message;
    va_list arguments;
    va_start(arguments, format);
    error->message = message_join(format, arguments, cause);
    va_end(arguments);
    return error;
}

void error_free(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}

int error_report(struct error *error, int status)
{
    AUTO_FREE char *message = text_without_controls(error->message, '?', "\t\n");
    fprintf(stderr, "dwell: %s\n", message);
    error_free(error);
    return status;
}

void auto_error(struct error **error)
{
    error_free(*error);
}
