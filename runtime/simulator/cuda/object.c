#include "object.h"

#include <stdlib.h>
#include <string.h>

static struct object_list spare[KIND_COUNT], unowned;

void *allocate_zeroed(size_t size) {
    void *memory = calloc(1, size);
    if (!memory) abort();
    return memory;
}

void *object_new(enum kind kind, size_t size, struct object_list *owner, void (*release)(void *)) {
    struct object *object = LIST_FIRST(&spare[kind]);
    if (object) {
        LIST_REMOVE(object, siblings);
        memset(object, 0, size);
    } else {
        object = allocate_zeroed(size);
    }
    object->kind = kind;
    object->release = release;
    LIST_INSERT_HEAD(owner ? owner : &unowned, object, siblings);
    return object;
}

void object_destroy(void *handle) {
    struct object *object = handle;
    if (object->release) object->release(object);
    LIST_REMOVE(object, siblings);
    LIST_INSERT_HEAD(&spare[object->kind], object, siblings);
    object->kind = DESTROYED;
}

void object_destroy_all(struct object_list *objects) {
    while (!LIST_EMPTY(objects)) object_destroy(LIST_FIRST(objects));
}
