/* An object's state machines, and how it knows that its record has changed. */
#include "tests/unit/base/check.h"

#include "engine/object.h"

static void a_change_is_seen_without_being_announced(void **state)
{
    Object *object = object_from_stored(object_record_new("Account"));

    (void)state;
    assert_false(object_has_changed(object));
    object->record.row_count++;
    assert_true(object_has_changed(object));
    object->record.row_count--;
    assert_false(object_has_changed(object));
    xreplace(&object->record.last_error, "refused");
    assert_true(object_has_changed(object));
    object_free(object);
}

static void a_new_object_is_stored_once_it_has_its_table(void **state)
{
    Object *object = object_new(table_new("Account"));

    (void)state;
    object_activate(object);
    assert_int_equal(object->life, LIFE_ADOPTED);
    assert_false(object_has_changed(object));
    object_note_table(object);
    assert_int_equal(object->life, LIFE_ACTIVE);
    assert_true(object_has_changed(object));
    object_free(object);
}

static void an_answer_older_than_the_question_does_not_release_the_stream(void **state)
{
    Object *object = object_new(table_new("Account"));

    (void)state;
    object_ask_describe(object);
    object_describe_requested(object);
    object_want_describe(object);
    object_describe_answered(object);
    assert_true(object_awaits_schema(object));
    object_describe_requested(object);
    object_describe_answered(object);
    assert_int_equal(object->describe.need, DESCRIBE_NONE);
    object_free(object);
}

static void asking_again_does_not_hurry_a_failing_describe(void **state)
{
    Object *object = object_new(table_new("Account"));

    (void)state;
    object_ask_describe(object);
    object_describe_requested(object);
    object->describe.retry = (Retry){.failures = 3, .at = SECONDS(9)};
    object_describe_failed(object, false);
    object_ask_describe(object);
    assert_int_equal(object->describe.need, DESCRIBE_WANTED);
    assert_int_equal(object->describe.retry.at, SECONDS(9));
    object_free(object);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_is_seen_without_being_announced),
        cmocka_unit_test(a_new_object_is_stored_once_it_has_its_table),
        cmocka_unit_test(an_answer_older_than_the_question_does_not_release_the_stream),
        cmocka_unit_test(asking_again_does_not_hurry_a_failing_describe),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
