/* The API: every route, and what answers it. A handler of GET changes nothing and never calls Salesforce. */
#pragma once

#include "web/jobs.h"

typedef struct {
    const char *method;
    const char *path; /* a closing * stands for one name */
    Handler *handler;
    JobKind job;
} Route;

/* Sets the request's name. NULL, with its failure set, if no route fits. */
const Route *route_find(const char *method, const char *path, Request *request);
