#pragma once

#include <utility>

#include "tensor/format.h"

namespace sluice::plan {

// The first of each pair is not timed. Its kernel is close to the second's.
constexpr std::pair<Format, Format> alike_formats[] = {
    {Format::q4_1, Format::q4_0},   {Format::q5_1, Format::q5_0}, {Format::q5_k, Format::q6_k},
    {Format::q2_k, Format::q6_k},   {Format::q3_k, Format::q6_k}, {Format::iq4_nl, Format::q8_0},
    {Format::iq4_xs, Format::q8_0}, {Format::mxfp4, Format::q5_0}};

}  // namespace sluice::plan
