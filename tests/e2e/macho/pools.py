"""libpthread's records of threads, and the chains of autorelease pool pages that they lead to."""

from .memory import words

BOUNDARY = 0
PAGE_SLOTS = 505
TSD = 224  # struct pthread_s.tsd


class Pthreads:
    """libsystem_pthread.dylib, with its list of threads as types_internal.h lays it out."""

    def __init__(self, core):
        self.core = core
        self.image = core.add_image("/usr/lib/system/libsystem_pthread.dylib")
        self._last_link = self.image.variable("__pthread_head", words(0, 0), exported=False)

    def add(self, stack_pointer, thread_id, address=None):
        """Lists a thread whose stack is around that pointer. Returns its pthread_t."""
        pthread = address or self.core.heap.add(TSD + 8 * 64)
        self.core.write(pthread + 176, words(stack_pointer + 0x100, stack_pointer - 0x1000))
        self.core.write(pthread + 216, words(thread_id, pthread))
        self.core.write(self._last_link, words(pthread))
        self._last_link = pthread + 16
        return pthread

    def set_slots(self, pthread, hot_page, parked=0):
        self.core.write(pthread + TSD + 8 * 43, words(hot_page, parked))


def add_pool_pages(core, pthread, slots):
    """A thread's pages with these words in them. Returns their addresses, oldest first."""
    parts = [slots[start : start + PAGE_SLOTS] for start in range(0, len(slots), PAGE_SLOTS)]
    pages = [core.heap.add(4096, alignment=4096) for _ in parts]
    links = [0, *pages, 0]
    for depth, (page, part) in enumerate(zip(pages, parts)):
        fields = words(page + 56 + 8 * len(part), pthread, links[depth], links[depth + 2], depth)
        core.write(page, b"\xa1\xa1\xa1\xa1AUTORELEASE!" + fields + words(*part))
    return pages
