/* MD5 (RFC 1321), which guards against accidents here and not against forgery. */
#ifndef TERN_FILEIO_DIGEST_H
#define TERN_FILEIO_DIGEST_H

#include <stddef.h>
#include <stdint.h>

#include <md5.h>

enum { DIGEST_SIZE = MD5_DIGEST_LENGTH };

static inline void digest(const uint8_t *bytes, size_t size, uint8_t out[DIGEST_SIZE])
{
    MD5_CTX state;
    MD5Init(&state);
    MD5Update(&state, bytes, size);
    MD5Final(out, &state);
}

#endif
