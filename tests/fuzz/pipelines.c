/* Two small grammars. A capital letter or a sign that has a rule stands for one of its choices,
 * which spaces part. */
#include "pipelines.h"

#include <stdlib.h>
#include <string.h>

typedef const char *const grammar['Z' + 1];

static grammar all_stages = {
    ['P'] = "L L C|L C|L C|C|L C|{a:L,b:C|L} {a:L,b:L,c:L} #|{a:D(A),b:R,c:G}",
    ['L'] = "C C C R R", /* the last stage */
    ['C'] = "X X X W W W G G G G M M M M J J J J J J Z Z $ $ $ $ $ $ # # # #",
    ['X'] =
        "abs power real phase db scale(2,1) threshold(60) above(60) bits(1,S) cast(T) cast(T) I",
    ['I'] = "conj exp log clip(0,60) fill(S) mix(0.S,A)",
    ['W'] = "movO(N,A) movO(N,A,E) movO(N,A,E,N) movO(N,A,E,S,end) movO(N,samples,wrap,S) "
            "movO(S,records,E)|movO(S,samples,E) U U U movmedian(N,A,E) movmedian(N,A,E,N,end)",
    ['U'] =
        "fir([1,2,3,4],A,E,S) gaussian(S,A) decimate(N,A) decimate(S,A,E) gaussian(S,samples,wrap)",
    ['G'] = "accumulate(N,O,K) accumulate(N) cycle(N) crop(S,N,A) baseline(0,N) crop(S,inf,A) "
            "crop(1,N,channels) diff(A)",
    ['$'] = "fft(A,&) fft(A,&,%,true) fft(A) rfft(A,&,%) rfft(A) ifft(A,&) irfft(samples,&) "
            "irfft(samples) hilbert(A) frame(N,A) frame(N,A,N) frame(S,A,S) psd(N,A) psd(&,A,N,%) "
            "fft(A,&)|X|ifft(A) rfft(samples)|X|irfft(samples) mix(-0.S,A) interp([S,0.5,N,-1]) "
            "fir([1,2,3,4],A,E,S,fft) fir([1,2,3],samples,wrap,method=fft)",
    ['#'] = "cumsum(A) cumsum(A) unwrap(A) unwrap(A,N) lowpass(0.0S,A,S,?) highpass(0.00S,A,S,?) "
            "bandpass(0.0S,0.3,A,S,?) bandstop(0.1,0.2S,A,N,?) iir([1,S,0,1,-1,0],A)",
    ['?'] = "false true",
    ['&'] = "N N N 6 12 60 97 128 1000 1024 4096 8192 20000",
    ['%'] = "none hann flattop",
    ['M'] = "transpose resize(N,N,F) resize(samples=N,filter=F) resize(N,filter=F) Y Y",
    ['Y'] = "variety(V) variety(V,cross,others) variety(3,count=different,nodata=60) majority(V)",
    ['R'] = "D D(A) D(A) D(A) D(channels) crossing(60) H H H peaks(60) peaks(64,60,A) "
            "median(A) median(channels) peaks(64,60,A)|histogram(N,0,9,width)",
    ['H'] = "histogram(N,0,200) histogram(70000,-1e4,1e4) histogram2(Q,Q,[N,S],0,200)",
    /* Formulas, most of whose sides keep the shape or lose an axis. */
    ['J'] =
        "x-Q Q*Q Q/Q Q+Q Q>Q 60<=Q Q-Q*Q accumulate(3,max)-(Q|accumulate(3)) diff(A)*(Q|diff(A))",
    ['Q'] = "x x X Z Z Z B B B B (J) (Q|Q) (Q|Q) O(samples) D(A) D(channels) D "
            "(crop(0,S,records)|O(records)) median(A) median(channels) movmedian(N,A,reflect)",
    ['B'] = "movO(N,A,reflect) movO(S,A,zero) movO(N,records,mirror,1,end) gaussian(1,A) variety "
            "hilbert(A) mix(0.S,A) fir([1,2,3],A,reflect,1,fft) fft(samples) majority # #",
    ['Z'] = "shift(N,A) shift(-N,A) shift(S.5,A,nearest) shift(-S.25,A) "
            "shift(S-argmax(samples),samples) crop(0,4,samples)|shift([S,-S,0.5,N],records)",
    ['D'] = "O O std argmin argmax",
    ['O'] = "sum mean min max",
    ['A'] = "records samples",
    ['E'] = "valid reflect mirror nearest zero",
    ['F'] = "box linear cubic lanczos max nearest",
    ['K'] = "drop keep",
    ['T'] = "u8 i8 u16 i16 u32 i32 i64 f32 f64 cf32 cf64",
    ['V'] = "1 3 3 5 7 17",
    ['S'] = "1 2 3 4 5",
    ['N'] = "S S S 7 8 9 15 16 17 31 32 33 64 100 257 600",
};

/* Sides of the same length that get there by different ways, so that one waits for the other. No
 * floats are summed, and the results are exact. */
static grammar joins = {
    ['P'] = "J J J|J C|J J|C J|R C|J|R {a:J,b:J} C|{a:J|R,b:C,c:J} J|{a:R,b:J,c:C|R} F|J F|J|C "
            "{a:F|J,b:J} (Q|F)*(Q|F)",
    ['F'] = "cycle(N,sum) O(records) crop(0,N,records)|cycle(S,sum) histogram2(Q,Q,[4,3],0,200)",
    ['C'] = "Q Q G G G J",
    ['G'] = "accumulate(N,O,K) accumulate(S,O) crop(S,N,A) crop(N,inf,A) diff(A) movO(S,A) "
            "movO(N,records,E,S) resize(N,filter=max) crop(1,3,channels) transpose "
            "frame(N,A) frame(S,A,S) frame(N,records,N) resize(N,N,nearest) interp([S,0.5,N])",
    ['R'] = "O O(A) argO(A) argO O(channels) crossing(60) histogram(N,0,200) "
            "histogram2(Q,Q,S,0,200) peaks(60,axis=A) accumulate(N,O,K)",
    ['J'] =
        "x-Q Q-Q Q+Q Q+Q Q>Q Q-Q+Q Q+Q+Q+Q (Q|accumulate(3,O)|Q)-(Q|accumulate(3,O)|Q) "
        "(Q|accumulate(40,O,keep)|Q)-(Q|accumulate(8,O,keep)|Q|accumulate(5,O,keep)) "
        "(Q|diff(records)|Q)+(Q|crop(1,inf,records)) (Q|movO(5,records))-(Q|crop(4,inf,records)|Q) "
        "(Q|movO(S,records,E,3))-(Q|accumulate(3,O,keep)) "
        "(Q|crop(0,9,records))-(Q|crop(20,29,records)|Q) "
        "(Q|accumulate(S,O)|crop(0,9,records)|Q)-(Q|crop(0,9,records)|Q) "
        "(Q|crop(0,7,records))+(Q|cycle(7,sum)) "
        "(Q|crop(0,7,records))+(Q|accumulate(S,O)|crop(0,7,records)) "
        "(Q|resize(31,filter=max))-(Q|resize(31,filter=max)|Q) "
        "(Q|diff(samples))-(Q|crop(1,inf,samples)) accumulate(N,O,K)-Y "
        "(Q|frame(5,records,2)|Q)-(Q|frame(5,records,2)) "
        "(Q|frame(2,samples,3))-(Q|frame(2,samples,3)|Q) "
        "(Q|frame(4,records)|O)-(Q|accumulate(4,O))",
    ['Q'] = "x x x X Z Z Z Z B B B B B B (J) (Q|Q) (Q|Q) (Q|Q) O(samples) Y",
    ['Y'] = "O O(A) O(channels) crossing(60) (crop(0,N,records)|O(records)) (crop(S,N,records)|O) "
            "(transpose|Q|transpose) crop(0,1,samples) crop(0,1,channels) "
            "median(A) median(channels) "
            "(crop(0,4,samples)|shift([S,-S,0.5,N],records)|O(samples))",
    ['X'] = "abs cast(T) clip(0,60) -x fill(S) (cast(i16)|cumsum(A))",
    ['B'] = "movO(N,A,E) movO(S,A,E) movO(N,records,E) movO(S,records,E) movO(N,records,E,1,end) "
            "movmedian(N,A,E) movO(N,samples,wrap) variety majority "
            "(movO(S,records,E)|movO(S,samples,E))",
    ['Z'] =
        "shift(N,A) shift(-N,A) shift(S,records) shift(-S,records,nearest) shift(S.5,A,nearest) "
        "shift(-S.25,A) shift(S-argmax(samples),samples) shift(Q|argmin(samples),samples,nearest)",
    ['O'] = "max min",
    ['A'] = "records samples",
    ['E'] = "reflect mirror nearest zero",
    ['K'] = "drop keep",
    ['T'] = "u8 i16 i32 i64 f32 f64",
    ['S'] = "1 2 3 4 5",
    ['N'] = "S S S S 7 8 9 15 16 17 31 32 33 64 100",
};

static const char *choose(const char *rule, unsigned *seed) {
    const char *chosen = rule;
    for (int seen = 2; (rule = strchr(rule, ' ')); seen++) {
        rule++;
        if (rand_r(seed) % seen == 0) chosen = rule;
    }
    return chosen;
}

/* Deep down, or past `enough`, it takes each rule's first choice, which ends the nesting. */
static char *expand(grammar rules, char letter, int depth, char *text, const char *enough,
                    unsigned *seed) {
    const char *next = rules[(int)letter];
    if (depth < 8 && text < enough) next = choose(next, seed);
    for (; *next && *next != ' '; next++) {
        if (*next <= 'Z' && rules[(int)*next])
            text = expand(rules, *next, depth + 1, text, enough, seed);
        else
            *text++ = *next;
    }
    return text;
}

char *write_pipeline(char *text, unsigned *seed) {
    return expand(all_stages, 'P', 0, text, text + 1000, seed);
}

char *write_joins(char *text, unsigned *seed) {
    return expand(joins, 'P', 0, text, text + 1000, seed);
}
