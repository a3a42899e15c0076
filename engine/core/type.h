/* Element types, laid out as OpenCL C lays them out on the device. */
#ifndef CLE_TYPE_H
#define CLE_TYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CLE_MAX_BUILTIN_SIZE = 128 };

typedef enum { CLE_SIGNED, CLE_UNSIGNED, CLE_FLOATING, CLE_STRUCT } cle_family;

typedef struct cle_type cle_type;

typedef struct {
    const char *name;
    const cle_type *type;
    size_t offset;
    size_t length; /* of an array field; 0 for a plain one */
} cle_field;

/* Types are compared by address. */
struct cle_type {
    const char *name;
    cle_family family;
    size_t size; /* a 3-vector takes the room of 4 */
    size_t alignment;
    const cle_type *scalar; /* of one lane; a scalar's or a struct's is itself */
    int lanes;
    int depth; /* of nested structs; 0 for a built-in type */
    const cle_field *fields;
    size_t field_count;
};

/* Every built-in type in turn, then NULL. */
const cle_type *cle_type_at(size_t index);
const cle_type *cle_type_find(const char *name);

/* Gives each field its offset, and the struct its size and alignment. */
void cle_type_lay_out(cle_type *type, const char *name, cle_field *fields, size_t field_count);

/* One scalar in memory of any alignment. A ulong travels as its 64 bits. */
int64_t cle_load_integer(const cle_type *scalar, const void *from);
double cle_load_real(const cle_type *scalar, const void *from);

/* False if the scalar cannot hold the value. Only floating-point types round. */
bool cle_store_integer(const cle_type *scalar, void *to, int64_t value);
bool cle_store_real(const cle_type *scalar, void *to, double value);

/* Says in words which values a scalar holds. */
void cle_type_describe_range(const cle_type *scalar, char *text, size_t capacity);

#endif
