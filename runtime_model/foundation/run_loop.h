// The decoders of the classes that stand for any CF type. Of those types they know the run loop,
// its modes, and its timers, sources and observers.
#pragma once

#include "runtime_model/objc/objects/object.h"

extern const rm_decoder rm_darwin_type_decoder, rm_corelibs_type_decoder;
