#include "arrays.h"

#include "blocks.h"

// The hardware stores an array in tiles: 64 bytes wide, 8 to 128 rows high, and up to 16 planes deep.
#define TILE_WIDTH 64
#define MIN_TILE_HEIGHT 8
#define MAX_TILE_HEIGHT 128
#define MAX_TILE_DEPTH 16
#define MAX_LEVELS 32

static unsigned element_bits(CUarray_format format, unsigned channels) {
    switch (format) {
    case CU_AD_FORMAT_BC1_UNORM:
    case CU_AD_FORMAT_BC1_UNORM_SRGB:
    case CU_AD_FORMAT_BC4_UNORM:
    case CU_AD_FORMAT_BC4_SNORM:
        return 4;
    case CU_AD_FORMAT_BC2_UNORM ... CU_AD_FORMAT_BC3_UNORM_SRGB:
    case CU_AD_FORMAT_BC5_UNORM ... CU_AD_FORMAT_BC7_UNORM_SRGB:
        return 8;
    case CU_AD_FORMAT_NV12:
        return 12;
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
    case CU_AD_FORMAT_UNORM_INT8X1 ... CU_AD_FORMAT_UNORM_INT8X4:
    case CU_AD_FORMAT_SNORM_INT8X1 ... CU_AD_FORMAT_SNORM_INT8X4:
        return 8 * channels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 32 * channels;
    default: // The 16-bit formats, and a bound for the video formats.
        return 16 * channels;
    }
}

static uint64_t pad_to_tile(uint64_t extent, uint64_t least, uint64_t most) {
    uint64_t tile = least;
    while (tile < extent && tile < most)
        tile *= 2;
    return round_up(MAX(extent, 1), tile);
}

static uint64_t level_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned level) {
    uint64_t row_bits = bounded_product(MAX(shape->Width >> level, 1), element_bits(shape->Format, shape->NumChannels));
    uint64_t rows = pad_to_tile(shape->Height >> level, MIN_TILE_HEIGHT, MAX_TILE_HEIGHT);
    bool is_layered = shape->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
    uint64_t planes = is_layered ? shape->Depth : pad_to_tile(shape->Depth >> level, 1, MAX_TILE_DEPTH);
    return bounded_product(bounded_product(round_up(row_bits, 8 * TILE_WIDTH) / 8, rows), planes);
}

CUresult array_claim(struct call *call, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels) {
    uint64_t bytes = 0;
    // Sparse and deferred arrays get their memory from cuMemCreate.
    if (shape && !(shape->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)))
        for (unsigned level = 0; level < MAX(1, MIN(levels, MAX_LEVELS)); level++)
            bytes += level_bytes(shape, level);
    return block_claim(call, BLOCK_ARRAY, bytes);
}

CUresult array_claim_2d(struct call *call, const CUDA_ARRAY_DESCRIPTOR *shape) {
    if (!shape)
        return CUDA_SUCCESS;
    CUDA_ARRAY3D_DESCRIPTOR flat = {shape->Width, shape->Height, 0, shape->Format, shape->NumChannels, 0};
    return array_claim(call, &flat, 1);
}
