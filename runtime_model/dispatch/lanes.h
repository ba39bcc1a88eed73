// What queues and sources hold. Private to this folder.
#pragma once

#include "runtime_model/dispatch/dispatch.h"

// Fails unless this libdispatch has the layout of layouts.h.
bool rm_check_lane_layout(rm_request *request, const rm_object *object);

bool rm_list_held_by_queue(rm_request *request, const rm_object *object, rm_held_list *list);
bool rm_list_held_by_source(rm_request *request, const rm_object *object, rm_held_list *list);
