// Runs each kernel in KERNELS on 8 by 2 work-items, in work-groups of four threads, and prints what it wrote.
typedef unsigned long size;
int printf(const char *, ...);
int pthread_create(size *, void *, void *(*)(void *), void *), pthread_join(size, void **);
int pthread_key_create(unsigned *, void *), pthread_setspecific(unsigned, void *);
void *pthread_getspecific(unsigned);
int pthread_barrier_init(void *, void *, unsigned), pthread_barrier_wait(void *);

enum { GROUP = 4, ITEMS = 16, WORDS = 8 * ITEMS };

#define K(name) void name(const unsigned *, unsigned *);
KERNELS
#undef K

static _Alignas(128) unsigned input[2 * WORDS], output[WORDS];
static void (*kernel)(const unsigned *, unsigned *);
static unsigned item_key;
static size barrier[8], shared[GROUP];

size host_item(void) { return (size)pthread_getspecific(item_key); }
void host_barrier(void) { pthread_barrier_wait(barrier); }

// What a work-item of the group gives, for each that asks at the same time.
size host_exchange(size own, size other) {
    shared[host_item() % GROUP] = own;
    host_barrier();
    size value = shared[other];
    host_barrier();
    return value;
}

static void *run_items(void *first) {
    for (size item = (size)first; item < ITEMS; item += GROUP) {
        pthread_setspecific(item_key, (void *)item);
        kernel(input, output);
        host_barrier();
    }
    return 0;
}

static void run(const char *name, void (*function)(const unsigned *, unsigned *)) {
    size threads[GROUP];
    kernel = function;
    for (size i = 0; i < WORDS; i++) output[i] = 0;
    for (size i = 0; i < GROUP; i++) pthread_create(threads + i, 0, run_items, (void *)i);
    for (size i = 0; i < GROUP; i++) pthread_join(threads[i], 0);
    printf("%s:", name);
    for (size i = 0; i < WORDS; i++) printf(" %x", output[i]);
    printf("\n");
}

int main(void) {
    unsigned state = 1;
    for (size i = 0; i < 2 * WORDS; i++) state = state * 1664525 + 1013904223, input[i] = state ^ state >> 15;
    pthread_key_create(&item_key, 0);
    pthread_barrier_init(barrier, 0, GROUP);
#define K(name) run(#name, name);
    KERNELS
    return 0;
}
