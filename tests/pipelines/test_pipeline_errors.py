"""Wrong text is refused with status 2, a message that says what to write, and a mark."""

import numpy as np
import pytest

# The text, with the place to be marked between « and », and what the message must hold.
ON_INTEGERS = [
    ("«acumulate»(2)", "did you mean 'accumulate'?"),
    ("abs | «MAX»", "did you mean 'max'?"),
    ("«sdt»", "did you mean 'std'?"),
    ("«wavelet»(samples)", "write one of: scale"),
    ("max(«rows»)", "records samples"),
    ("max(«sample»)", "did you mean 'samples'?"),
    ("max(«0»)", "records samples"),
    ('max(«"»records")', "leave out the quotes"),
    ("movsum(2, records, edge=«periodic»)", "valid reflect mirror nearest zero wrap"),
    ("movsum(2, records, edge=«wrap»)", "along samples only"),
    ("cast(«float32»)", "f32"),
    ("cast(«ci16»)", "unknown type"),
    ("«»", "expected a stage"),
    ("accumulate(2«»", "expected ',' or ')'"),
    ("abs |«»", "expected a stage"),
    ("abs |«|» max", "expected a stage"),
    ("abs «max»", "expected '|'"),
    ("abs«)»", "expected '|'"),
    ("abs«\u00a0»| max", "plain ASCII"),
    ("scale(«\u2212»1)", "plain ASCII"),
    ("scale(«1.2.3»)", "is not a number"),
    ("scale(«1e999»)", "too large"),
    ("scale(«%»n)", "expected a number"),
    ("scale(«two»)", "gain must be a number"),
    ("«scale»", "gain is missing; write scale(gain, offset=0)"),
    ("scale(1, 2, «3»)", "too many arguments"),
    ("abs(«1»)", "too many arguments"),
    ("scale(1, «gain»=2)", "given twice"),
    ("scale(offset=1, «2»)", "needs its name too"),
    ("accumulate(2, «mode»=sum)", "write accumulate(n, op=sum, tail=drop)"),
    ("«movsum(3)»", "records or samples"),
    ("fir([1 «2»], samples)", "expected ',' or ']'"),
    ("fir([«]», samples)", "expected a number"),
    ("fir([1+«2j»], samples)", "@name"),
    ("fir(«3», samples)", "[1, 2, 1]"),
    ("fir([1], samples, method=«fast»)", "direct fft"),
    ("fft(samples, «0»)", "from 1 to 16777216"),
    ("ifft(records, «16777217»)", "from 1 to 16777216"),
    ("fft(«channels»)", "records"),
    ("fft(samples, window=«hanning»)", "hann"),
    ("rfft(samples, 4, «[1, 2, 3]»)", "each of the 4"),
    ("fft(samples) | «rfft(samples)»", "write fft"),
    ("fft(samples) | «hilbert(samples)»", "takes real data"),
    ("irfft(«records»)", "along samples only"),
    ("crop(0, 1, samples) | «irfft(samples)»", "give n"),
    ("frame(«9», samples)", "longer than the 8 samples"),
    ("frame(2, samples, «0»)", "step must be"),
    ("frame(2, records) | «psd(2, records)»", "has both"),
    ("mix(«inf», samples)", "finite"),
    ("interp(«@complex»)", "only real ones"),
    ("majority(«4»)", "must be odd"),
    ("fir(«@long», records)", "65536"),
    ("subtract(@«dark»)", "--array dark=FILE"),
    ("subtract(«[1]»)", "each of the 8 samples"),
    ("crop(0, 3, samples) | multiply(«@complex»)", "each of the 3 samples"),
    ("accumulate(«0»)", "from 1 to 16777216"),
    ("accumulate(«2.5»)", "whole number"),
    ("accumulate(«16777217»)", "16777216"),
    ("cycle(«99999999999999999999»)", "16777216"),
    ("movmax(«16777217», records)", "16777216"),
    ("movmedian(«4097», records)", "from 1 to 4096"),
    ("lowpass(«0.5», records)", "half the rate; divide a frequency by the rate"),
    ("highpass(«0», samples)", "from 1e-12 to below 0.5"),
    ("bandpass(0.1, «nan», samples)", "below 0.5"),
    ("bandstop(0.2, «0.1», samples)", "swap the two"),
    ("lowpass(0.1, records, «17»)", "from 1 to 16"),
    ("cumsum(«channels»)", "records or samples"),
    ("iir(«[1, 0, 0, 1, -1.001, 0]», records)", "pole of size 1.001, outside the unit circle"),
    ("iir(«[1,0,0,1,0,0, 1,0,0,1,0,4]», records)", "section 2 is unstable"),
    ("iir(«[1, 0, 0, 1, 2.5, 1]», records)", "pole of size 2,"),
    ("iir(«[1, 0, 0, 0, 1, 0]», records)", "a0 must not be 0"),
    ("iir(«[1, 0, 0, 1, 0]», records)", "six real values"),
    ("unwrap(samples, «0»)", "above 0"),
    ("movmax(2, records, step=«0»)", "step must be"),
    ("movsum(«9», samples)", "longer than the 8 samples"),
    ("«gaussian(2, samples, valid)»", "edge=reflect"),
    ("gaussian(«0», samples)", "above 0"),
    ("gaussian(«1e9», samples)", "65536"),
    ("gaussian(«nan», samples)", "above 0"),
    ("decimate(«4000», records)", "two stages"),
    ("sum(samples) | max(«samples»)", "work along records"),
    ("sum(records) | «accumulate(2)»", "no records axis"),
    ("sum | «peaks(1)»", "both gone"),
    ("sum(records) | «variety»", "needs both"),
    ("max(samples) | «subtract([1])»", "no samples axis"),
    ("max(records) | «resize(4, 4)»", "no records axis"),
    ("crop(«-1», 4, samples)", "0 or more"),
    ("crop(4, «4», samples)", "empty"),
    ("crop(4, «2», records)", "reversed"),
    ("crop(«8», 12, samples)", "below the 8 samples"),
    ("baseline(«9», 12)", "below the 8 samples"),
    ("crop(0, 1, samples) | «baseline(0, 1)»", "one sample"),
    ("crop(0, 1, samples) | «peaks(1)»", "one sample"),
    ("bits(9, «8»)", "at most 7"),
    ("bits(«16», 1)", "from 0 to 15"),
    ("abs | «bits(0, 1)»", "only integers"),
    ("threshold(«nan»)", "write a number"),
    ("variety(«4»)", "write 3 or 5"),
    ("variety(«65»)", "63"),
    ("resize(«0», 4)", "1 or more"),
    ("resize(«9000000000000000000»)", "2^58"),
    ("histogram(«16777217», 0, 1)", "16777216"),
    ("histogram(4, 1, «1»)", "empty"),
    ("histogram(4, 2, «1»)", "reversed"),
    ("«histogram(4, 0, inf)»", "not finite"),
    ("abs | histogram(«99999», 1e6, 1000001)", "narrower than f32"),
    ("histogram(4, 0, 1, of=«height»)", "put peaks first"),
    ("peaks(1) | «histogram(4, 0, 1)»", "of=height"),
    ("peaks(1) | histogram(4, 0, 1, of=«hieght»)", "did you mean 'height'?"),
    ("peaks(1) | { a: «sum» }", "only histogram"),
    ("sum(records) | peaks(1, 0, «records»)", "no records axis"),
    ("peaks(1, «records»)", "axis=samples"),
    ("peaks(1, axis=records) | histogram(4, 0, 1, of=«record»)", "sample"),
    ("peaks(20, «30»)", "above level"),
    ("{ a: sum, b: { «a»: max } }", "two outputs are named 'a'"),
    ("{ max«(»samples) }", "':' after a branch's name"),
    ("{ «}»", "a branch's name"),
    ("{ a: sum «b»: max }", "expected '|', ',' or '}'"),
    ("{ a: sum } «|» abs", "inside each branch"),
    ("x -«»", "expected a stage"),
    ("x * «*» 2", "expected a stage"),
    ("(x + 1«»", "expected ')'"),
    ("x - «maen»(samples)", "did you mean 'mean'?"),
    ("x - (abs | max(«x»))", "records samples channels"),
    ("«1 + 2»", "no data in it"),
    ("abs | «[1, 2] * 3» | sum", "no data in it"),
    ("x - (abs | «2»)", "no data in it"),
    ("0 < x «<» 2", "do not chain"),
    ("x - («{» a: abs })", "within brackets"),
    ("x «-» movmean(3, samples)", "edge="),
    ("x «/» movmean(3, records)", "8 and 6 records"),
    ("x «-» crop(0, 1, records)", "8 and 1 records"),
    ("x «*» [1, 2]", "each of the 8 samples"),
    ("x * ([1, 2] «+» [1, 2, 3])", "lengths 2 and 3"),
    ("x * [1 «-»1]", "put a comma"),
    ("x * @complex «>» 1", "no order"),
    ("x «-» peaks(1)", "only histogram"),
    ("x * @complex | «log»", "complex"),
    ("scale(«max»)", "gain must be a number"),
    ("clip(2, «1»)", "reversed"),
    ("clip(«nan», 1)", "write a number"),
    ("«clip(0.2, 0.8)»", "no value of i16"),
    ("«clip(4e4, inf)»", "no value of i16"),
    ("shift(«nan», samples)", "not nan"),
    ("shift(«inf», samples)", "finite"),
    ("shift(«16777217», records)", "16777216"),
    ("shift(«[1, 2]», records)", "each of the 8 samples"),
    ("shift(«[1, 2]», samples)", "a number or a formula"),
    ("shift(«argmax(samples)», records)", "a number or a vector"),
    ("shift(«abs», samples)", "one real value for each record"),
    ("shift(1, samples, «wrap»)", "zero nearest"),
    ("shift(1, «channels»)", "only reductions and crop"),
    ("sum(«channels»)", "no channels axis"),
    ("crop(0, 1, samples) | «diff(samples)»", "diff(records)"),
    ("crop(0, 1, samples) | «crossing(1)»", "two samples"),
    ("max(samples) | «crossing(1)»", "no samples axis"),
    ("movsum(2, samples, align=«start»)", "center end"),
    ("histogram2(x, «1», 4, 0, 1)", "a formula of the data"),
    ("histogram2(«x * @complex», x, 4, 0, 1)", "first is complex"),
    ("histogram2(x, x, «[1, 2, 3]», 0, 1)", "a pair"),
    ("histogram2(x, x, «[4096, 4097]», 0, 1)", "16777216"),
    ("histogram2(x, x, 4, 0, «[1, -1]»)", "reversed"),
    ("«histogram2(x, diff(samples), 4, 0, 1)»", "8 and 7 samples"),
    ("(" * 33 + "«x»" + ")" * 33, "32 deep"),
    ("x" + " + x" * 256 + " | «abs»", "256 stages"),
    ("abs | " * 256 + "«abs»", "256 stages"),
    ("{ a: " * 8 + "«{» a: abs" + " }" * 9, "8 levels"),
    ("{" + "".join(f" o{i}: sum," for i in range(32)) + " «last»: sum }", "32 outputs"),
]
ON_COMPLEX = [
    "sqrt",
    "db",
    "threshold(1)",
    "above(1)",
    "cast(f32)",
    "cast(i16)",
    "min",
    "max",
    "argmin",
    "argmax(records)",
    "accumulate(2,max)",
    "accumulate(99,min)",
    "movmin(2,samples)",
    "movmax(2,records)",
    "median(records)",
    "movmedian(2,samples)",
    "resize(2,2,max)",
    "variety",
    "histogram(2,0,1)",
    "peaks(1)",
    "log",
    "clip(0,1)",
    "crossing(1)",
    "unwrap(samples)",
    "x>1",
]


@pytest.fixture
def refusal(command, tmp_path):
    def run(text, values, status=2):
        np.save(tmp_path / "in.npy", values)
        bindings = []
        for name, array in {"complex": np.ones(8, "c8"), "long": np.ones(65537, "u1")}.items():
            if f"@{name}" in text:
                np.save(tmp_path / f"{name}.npy", array)
                bindings += ["--array", f"{name}={name}.npy"]
        return command("explain", text, "in.npy", *bindings, status=status).stderr

    return run


@pytest.mark.parametrize(("marked", "advice"), ON_INTEGERS, ids=lambda text: text[-40:])
def test_wrong_text_is_marked(marked, advice, refusal):
    before, place, after = marked.replace("»", "«").split("«")
    message = refusal(before + place + after, np.ones((8, 8), "i2"))
    assert advice in message
    *_, line, marks = message.splitlines()
    column = marks.index("^")
    assert marks[column:] == "^" * max(len(place), 1)
    assert line[column:].startswith(place)
    assert line[:column].endswith(before[-20:])


@pytest.mark.parametrize("text", ON_COMPLEX)
def test_complex_data_cannot_be_ordered(text, refusal):
    assert "put abs, power, real or imag first" in refusal(text, np.ones((8, 8), "c8"))


def test_a_line_of_several_is_numbered(refusal):
    message = refusal("# µs\r\nabs |\r\n\tmax(rows) # cut\r\n", np.ones((8, 8), "i2"))
    *_, line, marks = message.splitlines()
    assert line.split() == ["line", "3:", "max(rows)", "#", "cut"]
    assert marks.index("^^^^") == line.index("rows")


def test_the_text_has_a_limit(refusal):
    values = np.ones((8, 8), "i2")
    refusal("abs".ljust(65536), values, status=0)
    assert "64 KiB" in refusal("abs".ljust(65537), values)


@pytest.mark.parametrize(
    "text",
    [
        "transpose",
        "resize(4, 4)",
        "accumulate(2) | resize(records=3)",
        "fft(records)",
        "hilbert(records)",
    ],
)
def test_a_pipe_does_not_tell_its_length(text, command):
    done = command("run", text, "-", "--type", "u8", "--samples", 4, input="x" * 32, status=2)
    assert "known beforehand" in done.stderr


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("x - mean(records)", "x - movmean("),
        ("shift(argmax, samples)", "x - movmean("),
        ("x - movmean(3, records)", "edge="),
        ("accumulate(2) - accumulate(2, tail=keep)", "different numbers of records"),
    ],
)
def test_sides_must_keep_in_step_on_a_pipe(text, advice, command):
    done = command("run", text, "-", "--type", "u8", "--samples", 4, input="x" * 32, status=2)
    assert advice in done.stderr
