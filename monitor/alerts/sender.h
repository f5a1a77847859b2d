/* Posts the starts and ends of a watch's problems, from a thread of its own. One that cannot be delivered is tried
 * again for as long as it is true. What has been told is remembered until the process ends. */
#pragma once

#include "monitor/alerts/post.h"
#include "monitor/watch.h"

typedef struct AlertSender AlertSender;

/* Borrows the watch. It sends nothing until it is given a receiver. */
AlertSender *alert_sender_start(Watch *watch);

/* A run's failure lasts until the next start, and no thread will be there to time it. So, for a mirror that has met its
 * org, it is posted here as `failed`, in one try, unless that has been told and not yet resolved. It may be NULL. */
void alert_sender_stop(AlertSender *sender, const Err *failure);

/* Takes the checkpoint as the last writer left it. If that one failed, it has told of it, and this one is to tell of
 * the end; so a process that fails at every restart is posted once. */
void alert_sender_inherit(AlertSender *sender, const Checkpoint *found);

/* Copies the receiver, whose URL may be NULL. It never waits for a post. */
void alert_sender_configure(AlertSender *sender, AlertReceiver receiver, Millis hold);
