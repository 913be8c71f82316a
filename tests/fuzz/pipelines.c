/* A small grammar. Each capital letter stands for one of its rule's choices, which spaces part. */
#include "pipelines.h"

#include <stdlib.h>
#include <string.h>

static const char *const rules['Z' + 1] = {
    ['P'] = "L L C|L C|L C|C|L C|{a:L,b:C|L} {a:L,b:L,c:L}",
    ['L'] = "C C C R R", /* the last stage */
    ['C'] = "X X X W W W G G G G M M M M J J J J J J Z Z",
    ['X'] =
        "abs power real phase db scale(2,1) threshold(60) above(60) bits(1,S) cast(T) cast(T) I",
    ['I'] = "conj exp log clip(0,60)",
    ['W'] = "movO(N,A) movO(N,A,E) movO(N,A,E,N) movO(N,A,E,S,end) movO(N,samples,wrap,S) "
            "movO(S,records,E)|movO(S,samples,E) U U U",
    ['U'] =
        "fir([1,2,3,4],A,E,S) gaussian(S,A) decimate(N,A) decimate(S,A,E) gaussian(S,samples,wrap)",
    ['G'] = "accumulate(N,O,K) accumulate(N) cycle(N) crop(S,N,A) baseline(0,N) crop(S,inf,A) "
            "crop(1,N,channels) diff(A)",
    ['M'] = "transpose resize(N,N,F) resize(samples=N,filter=F) resize(N,filter=F) Y Y",
    ['Y'] = "variety(V) variety(V,cross,others) variety(3,count=different,nodata=60)",
    ['R'] = "D D(A) D(A) D(A) D(channels) crossing(60) H H H peaks(60) "
            "peaks(64,60)|histogram(N,0,9,width)",
    ['H'] = "histogram(N,0,200) histogram(70000,-1e4,1e4) histogram2(Q,Q,[N,S],0,200)",
    /* Formulas, most of whose sides keep the shape or lose an axis. */
    ['J'] =
        "x-Q Q*Q Q/Q Q+Q Q>Q 60<=Q Q-Q*Q accumulate(3,max)-(Q|accumulate(3)) diff(A)*(Q|diff(A))",
    ['Q'] = "x x X Z Z Z B B B B (J) (Q|Q) (Q|Q) O(samples) D(A) D(channels) D "
            "(crop(0,S,records)|O(records))",
    ['B'] = "movO(N,A,reflect) movO(S,A,zero) movO(N,records,mirror,1,end) gaussian(1,A) variety",
    ['Z'] = "shift(N,A) shift(-N,A) shift(S.5,A,nearest) shift(-S.25,A) "
            "shift(S-argmax(samples),samples) crop(0,4,samples)|shift([S,-S,0.5,N],records)",
    ['D'] = "O O std argmin argmax",
    ['O'] = "sum mean min max",
    ['A'] = "records samples",
    ['E'] = "valid reflect mirror nearest zero",
    ['F'] = "box linear cubic lanczos max",
    ['K'] = "drop keep",
    ['T'] = "u8 i8 u16 i16 u32 i32 i64 f32 f64 cf32 cf64",
    ['V'] = "1 3 3 5 7 17",
    ['S'] = "1 2 3 4 5",
    ['N'] = "S S S 7 8 9 15 16 17 31 32 33 64 100 257 600",
};

static const char *choose(const char *rule, unsigned *seed) {
    const char *chosen = rule;
    for (int seen = 2; (rule = strchr(rule, ' ')); seen++) {
        rule++;
        if (rand_r(seed) % seen == 0) chosen = rule;
    }
    return chosen;
}

/* Deep down it takes each rule's first choice, which ends the nesting. */
static char *expand(char letter, int depth, char *text, unsigned *seed) {
    const char *rule = rules[(int)letter];
    for (const char *next = depth < 9 ? choose(rule, seed) : rule; *next && *next != ' '; next++) {
        if (*next >= 'A' && *next <= 'Z')
            text = expand(*next, depth + 1, text, seed);
        else
            *text++ = *next;
    }
    return text;
}

char *write_pipeline(char *text, unsigned *seed) { return expand('P', 0, text, seed); }
