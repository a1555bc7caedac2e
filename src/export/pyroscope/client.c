#include "export/pyroscope/client.h"

#include "base/clock.h"
#include "base/system/bundle.h"
#include "base/system/install.h"
#include "base/system/library.h"
#include "base/text/glyph.h"
#include "base/text/lines.h"

#include <ctype.h>
#include <curl/curl.h>
#include <inttypes.h>
#include <strings.h>

/* clang-format off */
#define CURL_FUNCTIONS(each) \
    each(curl_easy_init) each(curl_easy_setopt) each(curl_easy_perform) each(curl_easy_getinfo) \
    each(curl_easy_cleanup) each(curl_easy_escape) each(curl_easy_strerror) each(curl_free) \
    each(curl_slist_append) each(curl_slist_free_all)
/* clang-format on */
#undef curl_easy_setopt
#undef curl_easy_getinfo
LAZY_LIBRARY(curl, SONAME_CURL, CURL_FUNCTIONS)

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum {
    /* The server allows 30, and adds some of its own and those of each sample. */
    MOST_LABELS = 16,
    LONGEST_REPLY = 300,
    CONNECT_SECONDS = 10,
    REQUEST_SECONDS = 60,
};

struct pyroscope {
    CURL *handle;
    struct curl_slist *headers;
    char *address; /* up to the times */
    struct buffer reply;
    char fault[CURL_ERROR_SIZE];
};

static struct error *check_name(const char *name)
{
    AUTO_FREE char *valid = text_as_utf8(name);
    if (strcmp(valid, name) != 0)
        return error_new("--name: '%s' is not UTF-8", name);
    const char *at = name + strspn(name, WORD_LETTERS ".-");
    if (at == name || (*at && *at != '{'))
        return error_new("--name: '%s' may hold only letters, digits, '_', '.' and '-' before its "
                         "labels, as in app{env=prod}",
                         name);
    if (!*at || !strcmp(at, "{}"))
        return NULL;
    for (int labels = 1; labels <= MOST_LABELS; labels++) {
        size_t key = strspn(++at, WORD_LETTERS);
        size_t value = key && at[key] == '=' ? strcspn(at + key + 1, ",{}") : 0;
        at += value ? key + 1 + value : 0;
        if (value && !strcmp(at, "}"))
            return NULL;
        if (!value || *at != ',')
            return error_new("--name: the labels of '%s' are not of the form {key=value,...}",
                             name);
    }
    return error_new("--name has more than %d labels", MOST_LABELS);
}

static struct error *add_header(struct pyroscope *server, const char *start, const char *variable)
{
    const char *value = getenv(variable);
    if (!value || !*value)
        return NULL;
    if (strpbrk(value, "\r\n"))
        return error_new("%s holds a line break", variable);
    AUTO_FREE char *header = xformat("%s%s", start, value);
    server->headers = curl.curl_slist_append(server->headers, header);
    return NULL;
}

static size_t keep_reply(char *data, size_t size, size_t count, void *context)
{
    struct buffer *reply = context;
    for (size_t i = 0; i < size * count && reply->size < LONGEST_REPLY; i++)
        buffer_append_byte(reply, isprint((unsigned char)data[i]) ? data[i] : ' ');
    return size * count;
}

static int is_too_late(void *deadline, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return clock_now() > *(const _Atomic uint64_t *)deadline;
}

/* libcurl's defaults verify certificates and follow no redirect. */
static struct error *configure(struct pyroscope *server)
{
    server->headers = curl.curl_slist_append(NULL, "Content-Type: application/octet-stream");
    TRY(add_header(server, "X-Scope-OrgID: ", "PYROSCOPE_TENANT_ID"));
    TRY(add_header(server, "Authorization: Bearer ", "PYROSCOPE_AUTH_TOKEN"));
    CURL *handle = server->handle;
    const char *user = getenv("PYROSCOPE_BASIC_AUTH_USER");
    const char *authorities = getenv("SSL_CERT_FILE") ?: bundle_authorities();
    if (user && *user) {
        curl.curl_easy_setopt(handle, CURLOPT_USERNAME, user);
        curl.curl_easy_setopt(handle, CURLOPT_PASSWORD, getenv("PYROSCOPE_BASIC_AUTH_PASSWORD"));
    }
    if (authorities && *authorities)
        curl.curl_easy_setopt(handle, CURLOPT_CAINFO, authorities);
    AUTO_FREE char *agent = xformat("dwell/%s", install_version());
    curl.curl_easy_setopt(handle, CURLOPT_USERAGENT, agent);
    curl.curl_easy_setopt(handle, CURLOPT_HTTPHEADER, server->headers);
    curl.curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl.curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl.curl_easy_setopt(handle, CURLOPT_TIMEOUT, (long)REQUEST_SECONDS);
    curl.curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, server->fault);
    curl.curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, keep_reply);
    curl.curl_easy_setopt(handle, CURLOPT_WRITEDATA, &server->reply);
    curl.curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, is_too_late);
    curl.curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    return NULL;
}

static char *ingest_address(CURL *handle, const char *url, const char *name)
{
    AUTO_FREE char *base = xstrdup(url);
    while (text_ends_with(base, "/"))
        base[strlen(base) - 1] = '\0';
    char *escaped = curl.curl_easy_escape(handle, name, 0);
    char *address = xformat("%s%s?name=%s&format=pprof&spyName=dwell", base,
                            text_ends_with(base, "/ingest") ? "" : "/ingest", escaped);
    curl.curl_free(escaped);
    return address;
}

struct error *pyroscope_open(const char *url, const char *name, struct pyroscope **result)
{
    if ((strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0) ||
        strpbrk(url, "?# ") || strchr("/", strstr(url, "//")[2]))
        return error_new("the URL must be of the form http[s]://HOST[:PORT][/PATH]");
    TRY(check_name(name));
    TRY(curl_load());
    CURL *handle = curl.curl_easy_init();
    if (!handle)
        return error_new("libcurl cannot start");
    struct pyroscope *server = xcalloc(1, sizeof *server);
    server->handle = handle;
    server->address = ingest_address(handle, url, name);
    struct error *error = configure(server);
    if (error)
        pyroscope_close(server);
    else
        *result = server;
    return error;
}

void pyroscope_close(struct pyroscope *server)
{
    if (!server)
        return;
    curl.curl_easy_cleanup(server->handle);
    curl.curl_slist_free_all(server->headers);
    buffer_free(&server->reply);
    free(server->address);
    free(server);
}

static struct upload_outcome judge_reply(struct pyroscope *server)
{
    long status = 0;
    curl_off_t seconds = 0;
    curl.curl_easy_getinfo(server->handle, CURLINFO_RESPONSE_CODE, &status);
    curl.curl_easy_getinfo(server->handle, CURLINFO_RETRY_AFTER, &seconds);
    if (status / 100 == 2)
        return (struct upload_outcome){0};
    const char *reply = text_trim(buffer_text(&server->reply));
    const char *hint = status == 401 || status == 403
                           ? " (check PYROSCOPE_BASIC_AUTH_USER, PYROSCOPE_BASIC_AUTH_PASSWORD and "
                             "PYROSCOPE_TENANT_ID)"
                       : status / 100 == 3 ? " (redirects are not followed)"
                                           : "";
    /* The server gives 422 both for a bad profile and while its storage is down. */
    bool may_be_invalid = status == 422 && !strstr(reply, "invalid_argument");
    return (struct upload_outcome){
        error_new("the server answered %ld%s%s%s", status, *reply ? ": " : "", reply, hint),
        status == 429 || status == 408 || status / 100 == 5 || may_be_invalid,
        (uint64_t)LESSER(GREATER(seconds, 0), 3600) * SECOND, may_be_invalid};
}

struct upload_outcome pyroscope_send(struct pyroscope *server, const struct upload *upload,
                                     const _Atomic uint64_t *deadline)
{
    AUTO_FREE char *address =
        xformat("%s&from=%" PRIu64 "&until=%" PRIu64, server->address,
                upload->from_unix_ns / SECOND, upload->until_unix_ns / SECOND + 1);
    server->reply.size = 0;
    curl.curl_easy_setopt(server->handle, CURLOPT_URL, address);
    curl.curl_easy_setopt(server->handle, CURLOPT_POSTFIELDS, upload->body.data);
    curl.curl_easy_setopt(server->handle, CURLOPT_POSTFIELDSIZE, (long)upload->body.size);
    curl.curl_easy_setopt(server->handle, CURLOPT_XFERINFODATA, deadline);
    CURLcode code = curl.curl_easy_perform(server->handle);
    if (code == CURLE_OK)
        return judge_reply(server);
    const char *cause = code == CURLE_ABORTED_BY_CALLBACK ? "it did not answer in time"
                        : *server->fault                  ? server->fault
                                                          : curl.curl_easy_strerror(code);
    return (struct upload_outcome){.error = error_new("cannot reach the server: %s", cause),
                                   .may_retry = code != CURLE_PEER_FAILED_VERIFICATION &&
                                                code != CURLE_SSL_CACERT_BADFILE &&
                                                code != CURLE_URL_MALFORMAT};
}
