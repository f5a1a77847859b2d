/* The queue between threads, and cancelling waits. */
#include "tests/unit/base/check.h"

#include <poll.h>
#include <pthread.h>

#include "base/queue.h"

static char items[2000];

TEST(each_lane_has_its_own_bound)
{
    Queue *queue = queue_new(2, (size_t[]){10, 20});
    char item = 0;
    for (size_t lane = 0; lane < 2; lane++) {
        size_t taken = 0;
        while (queue_push(queue, lane, &item, 5, 0, NULL))
            taken++;
        assert_int_equal(taken, 2 * (lane + 1));
    }
    while (queue_pop(queue, 3, 0))
        continue;
    queue_free(queue);
}

TEST(lanes_are_bounded_and_served_lowest_first)
{
    Queue *queue = queue_new(2, (size_t[]){10, 10});
    check("an empty lane takes any size", queue_push(queue, 1, &items[0], 99, 0, NULL));
    check("a full lane times out", !queue_push(queue, 1, &items[9], 1, 1, NULL));
    check("0 bytes never wait", queue_push(queue, 1, &items[1], 0, 0, NULL));
    check("the other lane has its own room", queue_push(queue, 0, &items[2], 10, 0, NULL));
    assert_ptr_equal(queue_pop(queue, 2, 0), &items[0]);
    assert_ptr_equal(queue_pop(queue, 3, 0), &items[2]);
    assert_null(queue_pop(queue, 1, 1));
    assert_ptr_equal(queue_pop(queue, 3, 0), &items[1]);
    queue_free(queue);
}

static void *push_all(void *queue)
{
    for (size_t i = 0; i < COUNT_OF(items); i++)
        queue_push(queue, 0, &items[i], 4, TIME_NEVER, NULL);
    return NULL;
}

TEST(items_cross_threads_in_order)
{
    Queue *queue = queue_new(1, &(size_t){10});
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, push_all, queue), 0);
    for (size_t i = 0; i < COUNT_OF(items); i++)
        assert_ptr_equal(queue_pop(queue, 1, TIME_NEVER), &items[i]);
    pthread_join(thread, NULL);
    queue_free(queue);
}

static void *raise_soon(void *cancel)
{
    cancel_sleep(NULL, 5);
    cancel_raise(cancel);
    return NULL;
}

TEST(another_thread_ends_endless_waits)
{
    Queue *queue = queue_new(1, &(size_t){1});
    Cancel *cancel = cancel_new();
    assert_true(queue_push(queue, 0, items, 1, 0, cancel));
    for (int sleeps = 0; sleeps <= 1; sleeps++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, raise_soon, cancel), 0);
        assert_false(sleeps ? cancel_sleep(cancel, TIME_NEVER) : queue_push(queue, 0, items, 1, TIME_NEVER, cancel));
        pthread_join(thread, NULL);
        cancel_lower(cancel);
    }
    assert_ptr_equal(queue_pop(queue, 1, 0), items);
    cancel_free(cancel);
    queue_free(queue);
}

TEST(the_descriptor_follows_the_flag)
{
    Cancel *cancel = cancel_new();
    struct pollfd flag = {.fd = cancel_fd(cancel), .events = POLLIN};
    cancel_lower(cancel);
    cancel_raise(cancel);
    cancel_raise(cancel);
    assert_int_equal(poll(&flag, 1, 0), 1);
    cancel_lower(cancel);
    assert_int_equal(poll(&flag, 1, 0), 0);
    assert_true(cancel_sleep(cancel, 1));
    cancel_free(cancel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_lane_has_its_own_bound),     cmocka_unit_test(lanes_are_bounded_and_served_lowest_first),
        cmocka_unit_test(items_cross_threads_in_order),    cmocka_unit_test(another_thread_ends_endless_waits),
        cmocka_unit_test(the_descriptor_follows_the_flag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
