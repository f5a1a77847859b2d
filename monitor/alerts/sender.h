/* Posts the starts and ends of a watch's problems, from a thread of its own. One that cannot be delivered is tried
 * again for as long as it is true. What has been told is remembered until the process ends. */
#pragma once

#include "monitor/alerts/post.h"
#include "monitor/watch.h"

typedef struct AlertSender AlertSender;

/* Borrows the watch. It sends nothing until it is given a receiver. */
AlertSender *alert_sender_start(Watch *watch);
void alert_sender_stop(AlertSender *sender);

/* Copies the receiver, whose URL may be NULL. It never waits for a post. */
void alert_sender_configure(AlertSender *sender, AlertReceiver receiver, Millis hold);
