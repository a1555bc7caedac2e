#include "analysis/causes/software/habit.h"

#include "base/memory.h"

#include <string.h>
#include <strings.h>

/* How much of a habit's time its cure removes. bench/cures.py measures how well these hold. */
// clang-format off
#define ALL {0.98, 0.8, 1}         /* the work is not done any more */
#define NEARLY_ALL {0.94, 0.6, 1}  /* a little of it stays */
#define MOST {0.85, 0.4, 0.98}     /* something much cheaper does it */
#define MUCH {0.75, 0.25, 0.95}    /* something cheaper does it */
#define IF_NEEDLESS {0.95, 0, 1}   /* stacks cannot show that it may be left out */

#define TEXT_WORK HABIT_FORMAT, HABIT_PARSE, HABIT_PIECES
#define COPIES HABIT_COPY, HABIT_JOIN, HABIT_SUBSTRING

static const struct habit_kind kinds[HABIT_COUNT] = {
    [HABIT_NEEDED] = {.rank = RANK_WRAPPER},
    [HABIT_COMPARE_BYTES] = {.rank = RANK_WRAPPER},
    [HABIT_EXTREME] = {.rank = RANK_PRIMITIVE},
    [HABIT_CONSTRUCT] = {.rank = RANK_OPERATION},
    [HABIT_FAULT] = {CURE_NONE, RANK_PRIMITIVE, ALL},

    [HABIT_COPY] = {CURE_AVOID_COPY, RANK_OPERATION, ALL, "makes copies of %s",
        {"Pass and bind it by const reference or as a view, or move it.",
         "Keep a pointer to the original instead of a copy.",
         "Borrow it or move it, instead of cloning it.",
         "Work on the original instead of a copy."},
        TRAIT_CALLS_BACK | TRAIT_NAMES_TYPE, {COPIES}},
    [HABIT_JOIN] = {CURE_AVOID_COPY, RANK_OPERATION, NEARLY_ALL, "copies text to join it, in %s",
        {"Append to one string with +=, instead of making a new one with +.",
         [LANGUAGE_RUST] = "Append to one buffer, instead of making a new one.",
         "Write each piece into its place, and keep the length, instead of trimming and joining."},
        0, {COPIES, HABIT_MEASURE, HABIT_BLOCK_COPY, HABIT_TEMPORARY}},
    [HABIT_SUBSTRING] = {CURE_AVOID_COPY, RANK_OPERATION, ALL, "copies parts of a text, in %s",
        {"Take a std::string_view, or keep an index into the text."}, 0, {COPIES}},
    [HABIT_BLOCK_COPY] = {CURE_AVOID_COPY, RANK_PRIMITIVE, IF_NEEDLESS, "copies blocks of memory, by %s",
        {"Pass a pointer or a reference, or swap two buffers, instead of copying.",
         [LANGUAGE_FORTRAN] = "Work in place, or swap the arrays with move_alloc, instead of copying."},
        TRAIT_LAST_RESORT},
    [HABIT_TEMPORARY] = {CURE_AVOID_COPY, RANK_OPERATION, ALL, "copies arrays into temporaries, by %s",
        {"Take sections as assumed-shape arguments, and write array expressions as loops or sections."}},
    [HABIT_REFERENCE_COUNT] = {CURE_AVOID_COPY, RANK_WRAPPER, NEARLY_ALL, "counts references to copies of %s",
        {"Pass a reference to the object, instead of a copy of the shared pointer.",
         [LANGUAGE_RUST] = "Borrow the value, instead of cloning the Arc or Rc."},
        TRAIT_IS_LOOP | TRAIT_NAMES_TYPE},

    [HABIT_ALLOCATE] = {CURE_REUSE_ALLOCATION, RANK_ALLOCATOR, {0.91, 0.6, 1}, "allocates and frees memory, by %s",
        {"Keep the object outside the loop and reuse it, or hold it by value or in a pool.",
         "Keep one buffer and reuse it, or take the objects from a pool or an arena.",
         "Keep one buffer outside the loop and clear it, or hold the values without a Box.",
         "Allocate the work array once, outside the loop, and pass it in."},
        0, {HABIT_GROW, HABIT_CLEAR}},
    [HABIT_GROW] = {CURE_REUSE_ALLOCATION, RANK_OPERATION, ALL, "grows a container again and again, in %s",
        {"Keep the container and clear() it, or reserve() its final size once.",
         "Double the capacity when it is full, or allocate the final size once.",
         "Keep the container and clear() it, or make it with_capacity().",
         "Allocate the final size once, or double it with move_alloc when it is full."},
        TRAIT_CALLS_BACK, {HABIT_ALLOCATE}},
    [HABIT_RELEASE] = {CURE_REUSE_ALLOCATION, RANK_OPERATION, MOST, "destroys and frees objects, in %s",
        {"Keep the objects and reuse them, or hold them in one block that is freed at once."},
        TRAIT_CALLS_BACK},

    [HABIT_TREE] = {CURE_CHANGE_CONTAINER, RANK_OPERATION, {0.94, 0.2, 0.99}, "looks keys up in a tree, by %s",
        {"If their order is not needed, use a hash table, or an array if the keys are small numbers; and look each key up only once."},
        TRAIT_CALLS_BACK, {HABIT_NODES}},
    [HABIT_ORDERED_TREE] = {CURE_CHANGE_CONTAINER, RANK_OPERATION, {0.55, 0, 0.9}, "uses the order of a tree, by %s",
        {"A hash table will not do. If the items seldom change, keep them in a sorted vector; if only the least is wanted, in a heap."},
        TRAIT_CALLS_BACK, {HABIT_TREE, HABIT_NODES}},
    [HABIT_HASH] = {CURE_CHANGE_CONTAINER, RANK_OPERATION, {0.9, 0, 0.99}, "hashes and looks up keys, by %s",
        {"If the keys can be small numbers, index a vector by them; else use a flat table with a cheap, well-spread hash.",
         [LANGUAGE_RUST] = "If the keys can be small numbers, index a Vec by them; else give the table a cheaper hasher than SipHash."},
        TRAIT_CALLS_BACK},
    [HABIT_HASH_TEXT] = {CURE_NONE, RANK_OPERATION, {0, 0, 0}, "hashes and looks up texts, by %s"},
    [HABIT_SAME_KEY] = {CURE_HOIST, RANK_OPERATION, ALL, "looks the same key up in each turn of a loop, by %s",
        {"Look it up once, before the loop, and keep the value or a reference to it."},
        TRAIT_CALLS_BACK, {HABIT_COPY}},
    [HABIT_REHASH] = {CURE_CHANGE_CONTAINER, RANK_EVENT, ALL, "rehashes a growing table, under %s",
        {"Give the table its final size at the start, with reserve().",
         [LANGUAGE_RUST] = "Give the table its final size at the start, with with_capacity()."},
        TRAIT_CALLS_BACK, {HABIT_HASH}},
    [HABIT_SHIFT] = {CURE_CHANGE_CONTAINER, RANK_OPERATION, ALL, "shifts the rest of an array, in %s",
        {"Use a deque for a queue and a heap or set for sorted items; or swap with the last item, or erase in one pass.",
         "Use a ring buffer or a heap; or swap with the last item, or compact in one pass.",
         "Use a VecDeque or a BinaryHeap; or swap_remove(), or retain() in one pass."},
        TRAIT_CALLS_BACK},
    [HABIT_SEARCH] = {CURE_CHANGE_CONTAINER, RANK_OPERATION, ALL, "searches item by item, in %s",
        {"Keep the items in a hash table, or sort them once and search by halves."},
        TRAIT_CALLS_BACK, {HABIT_COMPARE}},
    [HABIT_COMPARE] = {CURE_CHANGE_CONTAINER, RANK_WRAPPER, ALL, "compares texts one after another, by %s",
        {"Look the text up in a hash table, or turn it into a number once and compare those."},
        TRAIT_IS_LOOP, {HABIT_SEARCH, HABIT_WALK, HABIT_NODES}},
    [HABIT_NODES] = {CURE_CHANGE_CONTAINER, RANK_ALLOCATOR, {0.9, 0.4, 1}, "steps from node to node, by %s",
        {"Keep the items in a vector."}, TRAIT_IS_LOOP},
    [HABIT_WALK] = {CURE_CHANGE_CONTAINER, RANK_NONE, ALL, "walks a list from its head each time, in %s",
        {"To add at the end, keep a pointer to the tail; to find an item, keep a hash table or an array."}},
    [HABIT_SORT] = {CURE_NONE, RANK_OPERATION, {0, 0, 0}, "sorts, in %s", {NULL}, TRAIT_CALLS_BACK},
    [HABIT_SORT_FOR_PART] = {CURE_CHEAPER_CALL, RANK_OPERATION, {0.93, 0, 0.99}, "sorts all the items and then picks a few, in %s",
        {"If those are all that is needed, use nth_element, partial_sort or min_element.",
         "If those are all that is needed, find them with a quickselect, a small heap or one pass.",
         "If those are all that is needed, use select_nth_unstable or min."},
        TRAIT_CALLS_BACK},
    [HABIT_SORT_AGAIN] = {CURE_HOIST, RANK_OPERATION, {0.97, 0.3, 1}, "sorts the same items again, in %s",
        {"Sort once, outside the loop."}, TRAIT_CALLS_BACK},
    [HABIT_SORT_ADDED] = {CURE_CHANGE_CONTAINER, RANK_OPERATION, ALL, "goes through all the items for each one that it adds or takes, in %s",
        {"Keep the items in a heap or a set, or sort once when all are there."}, TRAIT_CALLS_BACK},
    [HABIT_SORT_KEY] = {CURE_HOIST, RANK_OPERATION, NEARLY_ALL, "works its keys out again for each comparison, in %s",
        {"Work out each item's key once, and sort by that.",
         [LANGUAGE_RUST] = "Work out each item's key once, with sort_by_cached_key()."},
        0, {HABIT_SORT, HABIT_SORT_FOR_PART, HABIT_SORT_BY_POINTER, HABIT_COPY, HABIT_ALLOCATE}},
    [HABIT_SORT_BY_POINTER] = {CURE_CHEAPER_CALL, RANK_OPERATION, {0.78, 0.2, 0.97}, "sorts with a call for each comparison, in %s",
        {"Use a sort that is written for the type, so that the comparison is inlined; for whole numbers, a radix sort."},
        TRAIT_CALLS_BACK},
    [HABIT_SORT_BY_HAND] = {CURE_CHEAPER_CALL, RANK_NONE, {0.97, 0, 1}, "sorts by going through the items again for each of them, in %s",
        {"If there are more than a few dozen items, call the library's sort."}},

    [HABIT_CALL_AGAIN] = {CURE_HOIST, RANK_NONE, {0.97, 0, 1}, "calls %s with the same arguments again and again",
        {"If it gives the same result each time, call it once and keep that."}},
    [HABIT_RECOMPUTE] = {CURE_HOIST, RANK_NONE, {0.98, 0, 1}, "works the same results out again and again, in %s",
        {"If a result depends only on the arguments, keep each in a table, or fill that from the smallest case up."}},
    [HABIT_BIT_BY_BIT] = {CURE_HOIST, RANK_NONE, {0.78, 0.3, 0.97}, "goes through each byte bit by bit, in %s",
        {"Work out what the loop does to each of the 256 bytes once, and look that up in a table."}, TRAIT_IS_LOOP},
    [HABIT_MEASURE] = {CURE_HOIST, RANK_WRAPPER, ALL, "scans a text from its start again and again, in %s",
        {"Find the length or the end once, outside the loop, and keep it."}},
    [HABIT_REDUCE] = {CURE_HOIST, RANK_PRIMITIVE, IF_NEEDLESS, "goes through a whole container, in %s",
        {"If the container seldom changes, work this out once, or keep a running result."},
        TRAIT_LAST_RESORT},
    [HABIT_REDUCE_AGAIN] = {CURE_HOIST, RANK_PRIMITIVE, {0.97, 0, 1}, "goes through a whole container in each turn of a loop, in %s",
        {"If the container seldom changes, work this out before the loop, or keep a running result."},
        TRAIT_CALLS_BACK},
    [HABIT_CLEAR] = {CURE_HOIST, RANK_PRIMITIVE, IF_NEEDLESS, "fills blocks of memory, by %s",
        {"Clear the buffer once, and after that only the part that was used."}, TRAIT_LAST_RESORT},
    [HABIT_COMPILE] = {CURE_HOIST, RANK_SETUP, ALL, "compiles a regular expression again and again, in %s",
        {"Compile it once, outside the loop or as a static constant."}, TRAIT_CALLS_BACK},
    [HABIT_BUILD_TABLE] = {CURE_HOIST, RANK_SETUP, ALL, "fills a new %s from a list again and again",
        {"If the list is always the same, make the table once, as a static constant."},
        TRAIT_CALLS_BACK | TRAIT_NAMES_TYPE, {HABIT_COPY}},
    [HABIT_SEED] = {CURE_HOIST, RANK_SETUP, ALL, "sets up a generator or a locale again and again, in %s",
        {"Make it once, outside the loop, and keep it."}, 0, {HABIT_RANDOM}},
    [HABIT_OPEN] = {CURE_HOIST, RANK_SETUP, ALL, "opens and closes files again and again, by %s",
        {"Open the file once and keep it open, or read it once and keep its contents."},
        0, {TEXT_WORK, HABIT_TRANSFER, HABIT_FLUSH, HABIT_FORTRAN_IO}},
    [HABIT_ASK] = {CURE_HOIST, RANK_OPERATION, ALL, "asks the system again and again, by %s",
        {"Ask once outside the loop, or once in many turns, and keep the answer."}, 0, {HABIT_PARSE, HABIT_FORMAT}},
    [HABIT_SPAWN] = {CURE_HOIST, RANK_SETUP, MOST, "starts threads or processes again and again, by %s",
        {"Start the workers once, and hand them their work."}},

    [HABIT_THROW] = {CURE_AVOID_EXCEPTIONS, RANK_EXCEPTION, NEARLY_ALL, "throws and catches exceptions, by %s",
        {"Return the failure as a value, or test for it beforehand.",
         [LANGUAGE_RUST] = "Return a Result or an Option instead of panicking."}},

    [HABIT_STREAM] = {CURE_CHEAPER_CALL, RANK_SETUP, NEARLY_ALL, "makes a new %s for each small piece of text",
        {"Convert with std::from_chars and std::to_chars, and split with find() on a std::string_view."},
        TRAIT_NAMES_TYPE, {TEXT_WORK}},
    [HABIT_FORMAT] = {CURE_CHEAPER_CALL, RANK_OPERATION, NEARLY_ALL, "formats text, in %s",
        {"Convert numbers with std::to_chars into one buffer, and write that in large pieces.",
         "Append texts and digits to a buffer directly, without a format.",
         "Push texts and digits onto one String directly; where a format is needed, write!() into that String."},
        0, {HABIT_PIECES, HABIT_STREAM}},
    [HABIT_PARSE] = {CURE_CHEAPER_CALL, RANK_OPERATION, NEARLY_ALL, "parses text, in %s",
        {"Read large pieces, and convert with std::from_chars.",
         "Read large pieces, and convert with a loop over the digits."}, 0, {HABIT_PIECES, HABIT_STREAM}},
    [HABIT_FORTRAN_IO] = {CURE_CHEAPER_CALL, RANK_OPERATION, NEARLY_ALL, "reads or writes formatted text, by %s",
        {"Transfer whole arrays unformatted, and convert digits with iachar and achar instead of internal I/O."},
        0, {HABIT_TRANSFER}},
    [HABIT_MATCH] = {CURE_CHEAPER_CALL, RANK_EVENT, NEARLY_ALL, "matches a regular expression, in %s",
        {"Search for the text directly, or scan it by hand."}},
    [HABIT_CAST] = {CURE_CHEAPER_CALL, RANK_OPERATION, NEARLY_ALL, "asks objects for their types, by %s",
        {"Call a virtual function, or test a tag and use static_cast."}},
    [HABIT_POWER] = {CURE_CHEAPER_CALL, RANK_OPERATION, IF_NEEDLESS, "calls %s, which handles every case",
        {"If plain arithmetic will do, use that: x * x * x for a small whole power, or a square root."}},
    [HABIT_MATHS] = {CURE_HOIST, RANK_OPERATION, {0.92, 0, 1}, "works out %s again and again",
        {"If its arguments recur, work it out before the loop or keep a table; if they advance evenly, use a recurrence."}},
    [HABIT_MATHS_AGAIN] = {CURE_HOIST, RANK_OPERATION, {0.96, 0.3, 1}, "works out %s for the same arguments again and again",
        {"Work it out before the loop that leaves them unchanged, into a variable or a table."}, TRAIT_IS_LOOP},
    [HABIT_RANDOM] = {CURE_CHEAPER_CALL, RANK_OPERATION, NEARLY_ALL, "draws random numbers, by %s",
        {"Use a small generator that can be inlined, such as xoshiro, one for each thread."}},
    [HABIT_CHARACTER] = {CURE_CHEAPER_CALL, RANK_OPERATION, MOST, "calls %s for single characters",
        {"If the text is ASCII, test and convert its bytes directly."}, TRAIT_IS_LOOP},
    [HABIT_LONG_DIVISION] = {CURE_AVOID_DIVISION, RANK_OPERATION, MUCH, "divides wide numbers, in %s",
        {"Divide in the machine's own width, or multiply by a reciprocal that is worked out once."}},

    [HABIT_FLUSH] = {CURE_BATCH_CALLS, RANK_EVENT, ALL, "flushes its output again and again, by %s",
        {"Write '\\n' instead of std::endl, and flush once at the end.",
         "Flush once at the end, or once for many records.",
         "Write through one BufWriter, and flush once at the end.",
         "Flush once at the end, or once for many records."},
        0, {HABIT_TRANSFER}},
    [HABIT_TRANSFER] = {CURE_BATCH_CALLS, RANK_EVENT, ALL, "makes a system call for each small piece, under %s",
        {"Gather the data, or the requests, so that each call moves 64 KB or so.",
         [LANGUAGE_RUST] = "Go through a BufReader or a BufWriter, so that each call moves many kilobytes."},
        0, {HABIT_FLUSH}},
    [HABIT_PIECES] = {CURE_BATCH_CALLS, RANK_WRAPPER, NEARLY_ALL, "reads or writes small pieces, by %s",
        {"Read or write whole blocks, and go through them in memory.",
         [LANGUAGE_FORTRAN] = "Transfer the whole array in one statement."}, TRAIT_IS_LOOP},
    [HABIT_LOCK] = {CURE_BATCH_CALLS, RANK_OPERATION, MOST, "takes a lock that is seldom contended, by %s",
        {"Take the lock once for many items."}},
    [HABIT_WAKE] = {CURE_BATCH_CALLS, RANK_OPERATION, NEARLY_ALL, "wakes another thread for each item, by %s",
        {"Hand the items over in batches, with one wake-up for each."}, 0, {HABIT_LOCK}},

    [HABIT_INDIRECT] = {CURE_INLINE, RANK_PRIMITIVE, MOST, "calls through %s",
        {"Take the callable as a template parameter, so that it can be inlined."},
        TRAIT_CALLS_BACK | TRAIT_IS_LOOP | TRAIT_NAMES_TYPE, {HABIT_TINY_CALL}},
    [HABIT_TINY_CALL] = {CURE_INLINE, RANK_NONE, {0.87, 0.3, 0.97}, "calls %s, which does less than the call costs",
        {"Let the compiler inline it: define it in a header or link with -flto, and call it directly.",
         [LANGUAGE_RUST] = "Let the compiler inline it: mark it #[inline], and call it without dyn.",
         "Let the compiler inline it: put it in the caller's file, or link with -flto."},
        TRAIT_IS_LOOP, {HABIT_INDIRECT}},

    [HABIT_FALLBACK_CODE] = {CURE_OPTIMISE_BUILD, RANK_OPERATION, MUCH, "calls %s for what a few instructions can do",
        {"Build with -march=native; for complex numbers, with -fcx-limited-range.",
         [LANGUAGE_RUST] = "Build with -C target-cpu=native."}, TRAIT_IS_LOOP, {HABIT_BIT_COUNT}},
    [HABIT_BIT_COUNT] = {CURE_OPTIMISE_BUILD, RANK_NONE, {0.68, 0.25, 0.95}, "counts bits without the processor's instruction for it, in %s",
        {"Build with -march=native or -mpopcnt.", [LANGUAGE_RUST] = "Build with -C target-cpu=native."},
        TRAIT_IS_LOOP},
    [HABIT_CHECKED_BUILD] = {CURE_OPTIMISE_BUILD, RANK_EXCEPTION, ALL, "runs the checks or counters of a debugging build, in %s",
        {"Build without sanitizers, debugging containers and -pg."}},
    [HABIT_UNOPTIMISED] = {CURE_OPTIMISE_BUILD, RANK_NONE, {0.79, 0.4, 0.95}, "was compiled without optimisation, in %s",
        {"Build with -O2 -g, and record again before changing anything.",
         [LANGUAGE_RUST] = "Build with --release or -O, and record again before changing anything."}},
};
// clang-format on

const struct habit_kind *habit_kind(enum habit habit)
{
    return &kinds[habit];
}

bool habit_absorbs(enum habit habit, enum habit other)
{
    for (size_t i = 0; i < LENGTH(kinds->absorbs) && kinds[habit].absorbs[i]; i++)
        if (kinds[habit].absorbs[i] == other)
            return true;
    return false;
}

enum language language_of_file(const char *path)
{
    const char *dot = strrchr(path, '.');
    return !dot                         ? LANGUAGE_CPP
           : !strcmp(dot, ".c")         ? LANGUAGE_C
           : !strcmp(dot, ".rs")        ? LANGUAGE_RUST
           : !strncasecmp(dot, ".f", 2) ? LANGUAGE_FORTRAN
                                        : LANGUAGE_CPP;
}
