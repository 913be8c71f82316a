// A tile of medians, by the method that the host chose in tilings/medians.c.
#pragma once

#include "cuda/kernels/median_networks.cuh"
#include "cuda/kernels/median_radix.cuh"
#include "cuda/kernels/median_wavelet.cuh"

template <class M, class P> DEVICE Tile<Term> medians(const P &place) {
    if constexpr (M::METHOD == SWM_MEDIAN_SLIDING_NETWORK)
        return by_sliding_network<M>(place);
    else if constexpr (M::METHOD == SWM_MEDIAN_WAVELET)
        return Wavelet<M>().medians(place);
    else if constexpr (M::METHOD == SWM_MEDIAN_LONE_NETWORK)
        return same_bytes<Tile<Term>>(by_lone_network<M>(place));
    else if constexpr (M::METHOD == SWM_MEDIAN_RADIX)
        return same_bytes<Tile<Term>>(RadixSelection<M>().median(place));
    else
        return same_bytes<Tile<Term>>(selected(place));
}
