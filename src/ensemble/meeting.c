/* What replicas tell and give each other, within a process and between ranks. */
#include <string.h>

#include "ensemble/ensemble.h"

int32_t tern_replica_rank(size_t replica, size_t replica_count, int32_t rank_count)
{
    return replica < replica_count && rank_count > 0
               ? (int32_t)((uint64_t)replica * (uint64_t)rank_count / replica_count)
               : 0;
}

bool tern_member_meet(void *data, const company_call *call)
{
    member *m = data;
    ensemble *e = m->ensemble;
    pthread_mutex_lock(&e->lock);
    m->call = call, m->phase = m->abandoned ? PHASE_RUNNING : PHASE_WAITING;
    pthread_cond_signal(&e->arrived);
    while (m->phase == PHASE_WAITING)
        pthread_cond_wait(&e->released, &e->lock);
    const bool held = !m->abandoned;
    pthread_mutex_unlock(&e->lock);
    return held;
}

static void merge(const ensemble *e, void *bytes, size_t size)
{
    if (e->ranks.count > 1)
        e->ranks.merge(e->ranks.data, bytes, size);
}

static void gather(const ensemble *e)
{
    const size_t size = e->members[0].call->size, whole = (size_t)e->total * size;
    char *all = memset(e->members[0].call->result, 0, whole);
    for (int32_t k = 0; k < e->count; k++)
        memcpy(all + (size_t)(e->first + k) * size, e->members[k].call->own, size);
    merge(e, all, whole);
    for (int32_t k = 1; k < e->count; k++)
        memcpy(e->members[k].call->result, all, whole);
}

static void trade(const ensemble *e)
{
    const company_call *any = e->members[0].call;
    size_t count = 0;
    for (int32_t to = 0; to < e->total; to++) {
        const int32_t from = any->sources[to];
        const int32_t sender = tern_replica_rank((size_t)from, (size_t)e->total, e->ranks.count);
        const int32_t receiver = tern_replica_rank((size_t)to, (size_t)e->total, e->ranks.count);
        void *own = sender == e->ranks.rank ? (void *)e->members[from - e->first].call->own : NULL;
        void *room = receiver == e->ranks.rank ? e->members[to - e->first].call->result : NULL;
        if (own && room && from != to)
            memcpy(room, own, any->size);
        else if (!own != !room)
            e->transfers[count++] =
                (tern_transfer){own ? receiver : sender, to, own, own ? own : room, any->size};
    }
    if (count > 0)
        e->ranks.transfer(e->ranks.data, count, e->transfers);
}

bool tern_hold_meeting(ensemble *e)
{
    uint8_t ended = 0;
    for (int32_t k = 0; k < e->count; k++)
        ended |= e->members[k].phase == PHASE_ENDED;
    merge(e, &ended, sizeof ended);
    if (!ended)
        (e->members[0].call->sources ? trade : gather)(e);
    for (member *m = e->members; m < e->members + e->count; m++)
        if (m->phase == PHASE_WAITING)
            m->phase = PHASE_RUNNING, m->abandoned = ended;
    pthread_cond_broadcast(&e->released);
    return !ended;
}
