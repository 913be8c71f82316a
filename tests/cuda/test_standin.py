"""The stand-in gives CUDA's meanings, and catches each fault that it claims to."""

import signal

import pytest

INDICES = range(128)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "*word = shuffle_xor(*word, 5) + shuffle_from(*word, 33) + ballot(*word % 32 < 3);",
            [(i ^ 5) + i // 32 * 32 + 1 + 7 for i in INDICES],
        ),
        (
            "shared[threadIdx.x] = *word; sync_block(); *word = shared[63 - threadIdx.x];",
            [i ^ 63 for i in INDICES],
        ),
        (
            "if (threadIdx.x % 4 == 0) start_copy(shared + threadIdx.x, word);"
            "finish_copies(); sync_block(); *word = shared[threadIdx.x ^ 32];",
            [i ^ 32 for i in INDICES],
        ),
    ],
    ids=["warp", "barrier", "copy"],
)
def test_threads_exchange_values(probe, body, expected):
    for seed in 1, 2, 3:
        done = probe(body, STANDIN_SEED=seed)
        assert done.words == expected, done.stderr


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("word[1] = 0;", "outside any allocation"),
        ("u32 copy; memcpy(&copy, word - 1, 4); *word = copy;", "outside any allocation"),
        ("*word = *(u32 *)4096;", "not the GPU's memory"),
        ("shared[threadIdx.x + 1] = 0;", "at 256 in shared memory of 256"),
        ("shared[threadIdx.x] = 1; *word = shared[threadIdx.x ^ 1];", "race"),
        ("if (threadIdx.x < 32) sync_block();", "diverge"),
        ("if (threadIdx.x % 2) *word = ballot(true);", "diverge"),
        ("u32 wide[4]; load_global(arguments.words + 1, wide);", "misaligned"),
    ],
)
def test_a_faulty_kernel_aborts(probe, body, cause):
    done = probe(body)
    assert done.returncode == -signal.SIGABRT
    assert cause in done.stderr


def test_a_misaligned_store_is_caught(probe):
    done = probe("struct alignas(16) Wide { u32 w[4]; }; *(Wide *)(arguments.words + 1) = Wide{};")
    assert done.returncode != 0
    assert "misaligned" in done.stderr


def test_fresh_shared_memory_is_poisoned(probe):
    words = probe("*word = shared[threadIdx.x];").words
    assert words and set(words) <= {0x7E7E7E7E, 0xFEFEFEFE}


def test_a_launch_keeps_to_the_kernels_bounds(probe):
    assert "could not launch a kernel: invalid argument" in probe(threads=32).stderr
