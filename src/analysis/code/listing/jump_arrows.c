#include "analysis/code/listing/jump_arrows.h"

#include "base/buffer.h"

enum {
    LANES = 6,
    LONGEST_ARROW = 400,
};

enum stroke {
    UP = 1,
    DOWN = 2,
    LEFT = 4,
    RIGHT = 8,
};

/* Lane 0 is next to the text. */
struct margin {
    uint8_t strokes[LANES];
    int32_t owner[LANES]; /* the target that a lane leads to here, plus one */
    bool arrives, departs;
};

struct jump_arrow {
    int32_t first, last, from, to;
};

static int compare_lengths(const void *left, const void *right)
{
    const struct jump_arrow *a = left, *b = right;
    int order = COMPARE(a->last - a->first, b->last - b->first);
    return order ? order : COMPARE(a->from, b->from);
}

/* Jumps to one target share a lane. */
static bool is_free(const struct margin *margins, const struct jump_arrow *jump, int lane)
{
    for (int32_t row = jump->first; row <= jump->last; row++)
        if (margins[row].owner[lane] && margins[row].owner[lane] != jump->to + 1)
            return false;
    return true;
}

static void draw(struct margin *margins, const struct jump_arrow *jump, int lane)
{
    for (int32_t row = jump->first; row <= jump->last; row++) {
        struct margin *margin = &margins[row];
        margin->owner[lane] = jump->to + 1;
        margin->strokes[lane] |= (row > jump->first ? UP : 0) | (row < jump->last ? DOWN : 0);
        if (row != jump->first && row != jump->last)
            continue;
        margin->strokes[lane] |= RIGHT;
        for (int inner = 0; inner < lane; inner++)
            margin->strokes[inner] |= LEFT | RIGHT;
    }
    margins[jump->to].arrives = margins[jump->from].departs = true;
}

static const char *glyph(unsigned strokes, bool unicode)
{
    static const char *const boxes[16] = {" ", "│", "│", "│", "─", "┘", "┐", "┤",
                                          "─", "└", "┌", "├", "─", "┴", "┬", "┼"};
    bool upright = strokes & (UP | DOWN), level = strokes & (LEFT | RIGHT);
    return unicode ? boxes[strokes] : upright && level ? "+" : upright ? "|" : level ? "-" : " ";
}

static const char *tip(const struct margin *margin, int32_t row, int32_t target, bool unicode)
{
    if (margin->arrives)
        return unicode ? "►" : ">";
    if (margin->departs)
        return glyph(RIGHT, unicode);
    if (target < 0)
        return " ";
    return target <= row ? (unicode ? "↑" : "^") : (unicode ? "↓" : "v");
}

void jump_arrows(const struct annotation *annotation, const bool *shown, bool unicode,
                 struct strings *texts)
{
    int32_t count = (int32_t)annotation->instructions.count;
    AUTO_FREE struct margin *margins = xcalloc((size_t)count + 1, sizeof *margins);
    AUTO(vector_free) struct VECTOR(struct jump_arrow) jumps = {0};
    for (int32_t from = 0; from < count; from++) {
        int32_t to = annotation->instructions.items[from].target;
        if (to >= 0 && shown[from] && shown[to] && abs(to - from) <= LONGEST_ARROW)
            vector_push(&jumps, (struct jump_arrow){LESSER(from, to), GREATER(from, to), from, to});
    }
    vector_sort(&jumps, compare_lengths);
    int used = 0;
    vector_for_each (jump, &jumps) {
        int lane = 0;
        while (lane < LANES && !is_free(margins, jump, lane))
            lane++;
        if (lane < LANES) {
            draw(margins, jump, lane);
            used = GREATER(used, lane + 1);
        }
    }
    for (int32_t row = 0; row < count; row++) {
        struct buffer text = {0};
        for (int lane = used - 1; lane >= 0; lane--)
            buffer_append_text(&text, glyph(margins[row].strokes[lane], unicode));
        buffer_append_text(
            &text, tip(&margins[row], row, annotation->instructions.items[row].target, unicode));
        vector_push(texts, buffer_take_text(&text));
    }
}
