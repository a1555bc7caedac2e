#include "base/system/passing.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

bool socket_send_all(int socket, const void *data, size_t size)
{
    for (ssize_t part; size; size -= (size_t)part, data = (const char *)data + part)
        if ((part = TEMP_FAILURE_RETRY(send(socket, data, size, MSG_NOSIGNAL))) < 0)
            return false;
    return true;
}

struct parcel {
    struct msghdr message;
    struct iovec vector;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct cmsghdr *parcel_prepare(struct parcel *parcel)
{
    *parcel = (struct parcel){.message = {.msg_iov = &parcel->vector,
                                          .msg_iovlen = 1,
                                          .msg_control = parcel->control,
                                          .msg_controllen = sizeof parcel->control},
                              .vector = {&parcel->byte, 1}};
    return (struct cmsghdr *)parcel->control;
}

bool descriptor_send(int socket, int descriptor)
{
    struct parcel parcel;
    struct cmsghdr *header = parcel_prepare(&parcel);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    return sendmsg(socket, &parcel.message, MSG_NOSIGNAL) == 1;
}

int descriptor_receive(int socket)
{
    struct parcel parcel;
    const struct cmsghdr *header = parcel_prepare(&parcel);
    int descriptor = -1;
    if (recvmsg(socket, &parcel.message, MSG_CMSG_CLOEXEC) == 1 && header->cmsg_len)
        memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    return descriptor;
}
