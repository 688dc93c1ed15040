/* What the writer and the reader of compressed trajectories share. See xtc.c for the format. */
#ifndef TERN_FILEIO_XTC_H
#define TERN_FILEIO_XTC_H

#include <stdint.h>

enum { XTC_MAGIC = 1995, MAX_PLAIN_ATOMS = 9, MAX_JOINT_EXTENT = (1 << 24) - 1 };
enum { MIN_WIDTH = 9, WIDTH_COUNT = 73, CHANGE_BITS = 5 };

/* The lattice points per axis within reach of a hop, by its width. The format fixes these
 * values, which are close to 2^(width/3). */
static const int32_t hop_span[WIDTH_COUNT] = {
    0,        0,        0,       0,       0,       0,       0,       0,       0,       8,
    10,       12,       16,      20,      25,      32,      40,      50,      64,      80,
    101,      128,      161,     203,     256,     322,     406,     512,     645,     812,
    1024,     1290,     1625,    2048,    2580,    3250,    4096,    5060,    6501,    8192,
    10321,    13003,    16384,   20642,   26007,   32768,   41285,   52015,   65536,   82570,
    104031,   131072,   165140,  208063,  262144,  330280,  416127,  524287,  660561,  832255,
    1048576,  1321122,  1664510, 2097152, 2642245, 3329021, 4194304, 5284491, 6658042, 8388607,
    10568983, 13316085, 16777216};

/* Three coordinates of 24 bits make a number of 72. */
__extension__ typedef unsigned __int128 wide;

static inline int bit_length(wide value)
{
    const uint64_t high = (uint64_t)(value >> 64), low = (uint64_t)value;
    return high ? 128 - __builtin_clzll(high) : low ? 64 - __builtin_clzll(low) : 0;
}

#endif
