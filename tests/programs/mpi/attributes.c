/* Attributes of communicators, datatypes and windows, and the order of their callbacks. */
/* Ranks: 1 2 */
#include "contexts.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static char letters[] = "abcdef", deleted[16];
static int refusal;

static int note_deletion(void *value)
{
    if (refusal == MPI_SUCCESS)
        strncat(deleted, value, 1);
    return refusal;
}

static bool were_deleted(const char *expected)
{
    bool result = strcmp(deleted, expected) == 0;
    deleted[0] = '\0';
    return result;
}

/* The state says whether to copy, and the copy is the next letter. */
static int copy_letter(void *state, void *value, void *copy, int *flag)
{
    *(char **)copy = (char *)value + 1;
    *flag = state != NULL;
    return MPI_SUCCESS;
}

static int copy_of_comm(MPI_Comm comm, int key, void *state, void *value, void *copy, int *flag)
{
    void *found;
    WORKS(MPI_Comm_get_attr(comm, key, &found, flag));
    CHECK(*flag && found == value);
    return copy_letter(state, value, copy, flag);
}

static int copy_of_type(MPI_Datatype type, int key, void *state, void *value, void *copy, int *flag)
{
    (void)key;
    CHECK(type == MPI_INT);
    return copy_letter(state, value, copy, flag);
}

static int refuse_copy(MPI_Comm comm, int key, void *state, void *value, void *copy, int *flag)
{
    (void)comm, (void)key, (void)state, (void)value, (void)copy, (void)flag;
    return MPI_ERR_OTHER;
}

static int delete_of_comm(MPI_Comm comm, int key, void *value, void *state)
{
    (void)key, (void)state;
    CHECK(size_of(comm) > 0);
    return note_deletion(value);
}

static int delete_of_type(MPI_Datatype type, int key, void *value, void *state)
{
    (void)type, (void)key, (void)state;
    return note_deletion(value);
}

static int delete_of_win(MPI_Win win, int key, void *value, void *state)
{
    (void)key;
    CHECK(win == *(MPI_Win *)state);
    return note_deletion(value);
}

static int delete_another(MPI_Comm comm, int key, void *value, void *other)
{
    (void)key;
    WORKS(MPI_Comm_delete_attr(comm, *(int *)other));
    return note_deletion(value);
}

static void *value_of(MPI_Comm comm, int key)
{
    void *value;
    int flag;
    WORKS(MPI_Comm_get_attr(comm, key, &value, &flag));
    return flag ? value : NULL;
}

static void check_communicators(void)
{
    MPI_Comm first, second;
    int keys[4];
    WORKS(MPI_Comm_dup(WORLD, &first));
    WORKS(MPI_Comm_create_keyval(copy_of_comm, delete_of_comm, &keys[0], letters));
    WORKS(MPI_Comm_create_keyval(copy_of_comm, delete_of_comm, &keys[1], NULL));
    WORKS(MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keys[2], NULL));
    WORKS(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_another, &keys[3], &keys[1]));
    for (int i = 0; i < 4; i++)
        WORKS(MPI_Comm_set_attr(first, keys[i], &letters[i]));
    WORKS(MPI_Comm_dup(first, &second));
    CHECK(value_of(second, keys[0]) == &letters[1] && value_of(second, keys[2]) == &letters[2]);
    CHECK(!value_of(second, keys[1]) && !value_of(second, keys[3]));
    WORKS(MPI_Comm_set_attr(second, keys[0], &letters[4]));
    CHECK(were_deleted("b") && value_of(first, keys[0]) == letters);

    if (ON_PANDO) { /* MPICH forgets an attribute whose callback fails. */
        refusal = MPI_ERR_OTHER;
        CHECK(MPI_Comm_delete_attr(second, keys[0]) != MPI_SUCCESS);
        CHECK(MPI_Comm_free(&second) != MPI_SUCCESS);
        refusal = MPI_SUCCESS;
    }
    CHECK(value_of(second, keys[0]) == &letters[4]);
    free_comm(second);
    CHECK(were_deleted("e"));

    WORKS(MPI_Comm_delete_attr(first, keys[3]));
    CHECK(were_deleted("bd") && !value_of(first, keys[1]));
    for (int i = 0; i < 4; i++) {
        WORKS(MPI_Comm_free_keyval(&keys[i]));
        CHECK(keys[i] == MPI_KEYVAL_INVALID);
    }
    free_comm(first);
    CHECK(were_deleted("a"));
}

static void check_old_names_and_failed_copy(void)
{
    MPI_Comm first, second = WORLD;
    int good, bad, flag;
    char *value;
    WORKS(MPI_Comm_dup(WORLD, &first));
    WORKS(MPI_Keyval_create(MPI_DUP_FN, delete_of_comm, &good, NULL));
    WORKS(MPI_Keyval_create(refuse_copy, MPI_NULL_DELETE_FN, &bad, NULL));
    WORKS(MPI_Attr_put(first, good, letters));
    WORKS(MPI_Attr_put(first, bad, letters));
    FAILS(MPI_ERR_OTHER, MPI_Comm_dup(first, &second));
    CHECK(second == MPI_COMM_NULL);
    if (ON_PANDO) /* MPICH does not delete the copy that it has made. */
        CHECK(strcmp(deleted, "a") == 0);
    deleted[0] = '\0';
    WORKS(MPI_Attr_get(first, good, &value, &flag));
    CHECK(flag && value == letters);
    WORKS(MPI_Attr_delete(first, good));
    CHECK(were_deleted("a"));
    WORKS(MPI_Keyval_free(&good));
    WORKS(MPI_Keyval_free(&bad));
    free_comm(first);
}

static int free_own_key(MPI_Comm comm, int key, void *value, void *state)
{
    ++*(int *)value;
    return MPI_Comm_free_keyval(&key);
}

static void check_key_freed_by_each_attribute(void)
{
    MPI_Comm first, second;
    int key, calls = 0;
    WORKS(MPI_Comm_create_keyval(MPI_COMM_DUP_FN, free_own_key, &key, NULL));
    WORKS(MPI_Comm_dup(WORLD, &first));
    WORKS(MPI_Comm_set_attr(first, key, &calls));
    WORKS(MPI_Comm_dup(first, &second));
    free_comm(first);
    WORKS(MPI_Comm_free_keyval(&key));
    free_comm(second);
    CHECK(key == MPI_KEYVAL_INVALID && calls == 2);
}

static void check_datatypes(void)
{
    MPI_Datatype copy;
    int key, flag;
    char *value;
    WORKS(MPI_Type_create_keyval(copy_of_type, delete_of_type, &key, letters));
    WORKS(MPI_Type_set_attr(MPI_INT, key, letters));
    WORKS(MPI_Type_dup(MPI_INT, &copy));
    WORKS(MPI_Type_get_attr(copy, key, &value, &flag));
    CHECK(flag && value == &letters[1]);
    WORKS(MPI_Type_get_attr(MPI_CHAR, key, &value, &flag));
    CHECK(!flag);
    FAILS(MPI_ERR_KEYVAL, MPI_Comm_set_attr(WORLD, key, letters));
    FAILS(MPI_ERR_KEYVAL, MPI_Comm_free_keyval(&key));
    WORKS(MPI_Type_delete_attr(MPI_INT, key));
    WORKS(MPI_Type_free_keyval(&key));
    WORKS(MPI_Type_free(&copy));
    CHECK(were_deleted("ab"));
}

static void *value_of_win(MPI_Win win, int key)
{
    void *value;
    int flag;
    WORKS(MPI_Win_get_attr(win, key, &value, &flag));
    return flag ? value : NULL;
}

static void check_windows(void)
{
    static double memory[3];
    MPI_Win win, same;
    int key;
    WORKS(MPI_Win_create(memory, sizeof memory, 8, MPI_INFO_NULL, WORLD, &win));
    WORKS(MPI_Win_set_errhandler(same = win, MPI_ERRORS_RETURN));
    CHECK(value_of_win(win, MPI_WIN_BASE) == memory);
    CHECK(*(MPI_Aint *)value_of_win(win, MPI_WIN_SIZE) == sizeof memory);
    CHECK(*(int *)value_of_win(win, MPI_WIN_DISP_UNIT) == 8);
    CHECK(*(int *)value_of_win(win, MPI_WIN_CREATE_FLAVOR) == MPI_WIN_FLAVOR_CREATE);
    CHECK(*(int *)value_of_win(win, MPI_WIN_MODEL) == MPI_WIN_UNIFIED);
    FAILS(MPI_ERR_KEYVAL, MPI_Win_set_attr(win, MPI_WIN_BASE, letters));
    WORKS(MPI_Win_create_keyval(MPI_WIN_DUP_FN, delete_of_win, &key, &same));
    WORKS(MPI_Win_set_attr(win, key, letters));
    CHECK(value_of_win(win, key) == letters);
    WORKS(MPI_Win_delete_attr(win, key));
    CHECK(!value_of_win(win, key));
    WORKS(MPI_Win_set_attr(win, key, &letters[2]));
    WORKS(MPI_Win_free_keyval(&key));
    WORKS(MPI_Win_free(&win));
    CHECK(were_deleted("ac"));
}

static void check_predefined(void)
{
    int key = MPI_TAG_UB, class;
    CHECK(*(int *)value_of(WORLD, MPI_TAG_UB) >= 32767);
    CHECK(*(int *)value_of(WORLD, MPI_HOST) == MPI_PROC_NULL);
    CHECK(*(int *)value_of(WORLD, MPI_IO) == MPI_ANY_SOURCE);
    CHECK(*(int *)value_of(WORLD, MPI_WTIME_IS_GLOBAL) == 0);
    CHECK(*(int *)value_of(WORLD, MPI_APPNUM) == 0);
    CHECK(*(int *)value_of(WORLD, MPI_LASTUSEDCODE) >= MPI_ERR_LASTCODE);
    WORKS(MPI_Add_error_class(&class));
    CHECK(*(int *)value_of(WORLD, MPI_LASTUSEDCODE) >= class);
    FAILS(MPI_ERR_KEYVAL, MPI_Comm_delete_attr(WORLD, key));
    FAILS(MPI_ERR_KEYVAL, MPI_Comm_free_keyval(&key));
}

int main(void)
{
    begin(MPI_THREAD_SINGLE);
    check_communicators();
    check_old_names_and_failed_copy();
    check_key_freed_by_each_attribute();
    check_datatypes();
    check_windows();
    check_predefined();
    for (int i = 0, key; i < 3; i++) {
        WORKS(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_of_comm, &key, NULL));
        WORKS(MPI_Comm_set_attr(MPI_COMM_SELF, key, &letters[i]));
        WORKS(MPI_Comm_free_keyval(&key));
    }
    end();
    CHECK(were_deleted("cba"));
    return 0;
}
