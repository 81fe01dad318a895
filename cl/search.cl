// Finds an 8-byte needle at every place in a text. Each word of `found` has the bits of 32 places.

kernel void search_bytes(global const uchar *text, uint stretches, uint tile, uint head, uint tail, global uint *found)
{
    const ulong needle = upsample(tail, head);
    FOR_TILE(stretch, tile, stretches) {
        global const uchar *at = text + 32 * stretch;
        uint bits = 0;
        for (uint place = 0; place < 32; place++) {
            uint same = 0;
            while (same < 8 && at[place + same] == (uchar)(needle >> 8 * same)) same++;
            bits |= (uint)(same == 8) << place;
        }
        found[stretch] = bits;
    }
}

// The four bytes from a place, out of the two words that hold them.
#define AT(word, byte) (uint)(upsample(words[word + 1], words[word]) >> 8 * (byte))
#define TEST(word, byte) bits |= (AT(word, byte) == head & AT(word + 1, byte) == tail) ? 1u << 4 * (word) + (byte) : 0;
#define TEST_WORD(word) TEST(word, 0) TEST(word, 1) TEST(word, 2) TEST(word, 3)

kernel void search_words(global const uint4 *text, uint stretches, uint tile, uint head, uint tail, global uint *found)
{
    FOR_TILE(stretch, tile, stretches) {
        const uint4 a = text[2 * stretch], b = text[2 * stretch + 1];
        const uint2 c = text[2 * stretch + 2].xy;
        const uint words[10] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x, c.y};
        uint bits = 0;
        EACH_OF_8(TEST_WORD, 0)
        found[stretch] = bits;
    }
}
