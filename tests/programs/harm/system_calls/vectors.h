/* The buffer of a transfer in pieces, as readv and sendmsg take it. */
#pragma once

#include "trial.h"

#include <sys/uio.h>

enum {
    PIECES = 5
};

struct pieces {
    struct iovec vector[PIECES];
};

/* Uneven pieces, one of them empty, that make up SIZE bytes. */
static inline struct pieces pieces_of(unsigned char *bytes)
{
    static const long edges[PIECES + 1] = {0, 1001, 1001, SIZE / 3, SIZE - 7, SIZE};
    struct pieces pieces;
    for (int i = 0; i < PIECES; i++)
        pieces.vector[i] = (struct iovec){bytes + edges[i], edges[i + 1] - edges[i]};
    return pieces;
}

static inline void expect_unchanged(const struct pieces *pieces, unsigned char *bytes)
{
    struct pieces given = pieces_of(bytes);
    EXPECT(memcmp(pieces, &given, sizeof given), 0);
}

/* Control data that passes one descriptor, with room for more. */
union rights {
    struct cmsghdr header;
    char room[4 * CMSG_SPACE(sizeof(int))];
};

static inline void attach_descriptor(struct msghdr *message, union rights *rights, int descriptor)
{
    rights->header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&rights->header), &descriptor, sizeof descriptor);
    message->msg_control = rights;
    message->msg_controllen = CMSG_SPACE(sizeof(int));
}

/* Closes the descriptors that a message brought, and returns their number. */
static inline int close_received(struct msghdr *message)
{
    int count = 0, descriptor;
    for (struct cmsghdr *each = CMSG_FIRSTHDR(message); each; each = CMSG_NXTHDR(message, each)) {
        memcpy(&descriptor, CMSG_DATA(each), sizeof descriptor);
        count += each->cmsg_type == SCM_RIGHTS && close(descriptor) == 0;
    }
    return count;
}
