// A map whose nodes are spread over more memory than the plugin caches, and whose order of
// iteration jumps about in it. The argument is "hash" or "tree".
#include "checkpoint.h"

#include <map>
#include <string>
#include <unordered_map>

@interface Entry : NSObject {
    char _bytes[1000];
}
@end
@implementation Entry
@end

@interface Cache : NSObject {
  @public
    std::unordered_map<std::string, id> by_name;
    std::map<long, id> by_number;
}
@end
@implementation Cache
@end

enum { COUNT = 50021, STRIDE = 7919 }; // primes, so that each key comes once

Cache *cache;

int main(int, char **argv) {
    cache = [Cache new];
    for (long i = 0; i < COUNT; i++) {
        Entry *entry = [Entry new];
        long key = i * STRIDE % COUNT;
        if (strcmp(argv[1], "hash") == 0)
            cache->by_name[std::to_string(key)] = entry;
        else
            cache->by_number[key] = entry;
        if (key == 1234)
            NOTE(entry);
    }
    checkpoint("ready");
}
