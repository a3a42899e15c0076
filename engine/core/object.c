#include "object.h"

#include "driver.h"

#include <stdlib.h>

struct cle_chore {
    struct cle_chore *next;
    void (*clean_up)(void *);
    void *subject;
};

static void release_engine(cle_object *object)
{
    object->engine->skips_waits = false;
    cle_engine_catch_up(object->engine);
}

void cle_engine_open(cle_engine *engine)
{
    engine->object.release = release_engine;
    engine->object.engine = engine;
}

bool cle_engine_take_interrupt(cle_engine *engine)
{
    if (!atomic_exchange(&engine->interrupt_requested, false))
        return false;
    engine->skips_waits = true;
    return true;
}

void cle_engine_dispose(cle_engine *engine, void (*clean_up)(void *), void *subject)
{
    if (!subject || cle_driver_lost())
        return;
    struct cle_chore *chore =
        engine->skips_waits || engine->interrupt_requested ? malloc(sizeof *chore) : NULL;
    if (!chore) {
        clean_up(subject);
        return;
    }
    *chore = (struct cle_chore){engine->postponed, clean_up, subject};
    engine->postponed = chore;
}

void cle_engine_catch_up(cle_engine *engine)
{
    while (engine->postponed && !engine->skips_waits && !cle_driver_lost()) {
        struct cle_chore *chore = engine->postponed;
        engine->postponed = chore->next;
        chore->clean_up(chore->subject);
        free(chore);
    }
}

void cle_open(cle_object *object, cle_object *owner, cle_release *release, size_t weight)
{
    *object = (cle_object){.release = release,
                           .engine = owner->engine,
                           .owner = owner,
                           .older = owner->newest_child,
                           .weight = weight};
    if (object->older)
        object->older->newer = object;
    owner->newest_child = object;
    object->engine->weight += weight;
}

/* NOLINTNEXTLINE(misc-no-recursion): slices hang from their root, so the tree is six deep at most. */
void cle_close(cle_object *object)
{
    if (!cle_is_open(object))
        return;
    while (object->newest_child)
        cle_close(object->newest_child);
    object->release(object);
    object->release = NULL;
    object->engine->weight -= object->weight;
    if (object->older)
        object->older->newer = object->newer;
    if (object->newer)
        object->newer->older = object->older;
    else if (object->owner)
        object->owner->newest_child = object->older;
}

bool cle_abandon(cle_object *object)
{
    cle_close(object);
    return false;
}

bool cle_usable(const cle_object *object, const char *noun, cle_error *error)
{
    return cle_is_open(object) ? cle_driver_usable(error) : cle_fail(error, "the %s is closed", noun);
}
