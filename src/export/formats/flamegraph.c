/* A flame graph as a plain SVG picture. It holds no script, so it can be shown anywhere. */
#include "export/drawing.h"
#include "export/exporter.h"
#include "query/numbers.h"
#include "query/sums/tree.h"

#define LEAST_WIDTH 0.5
#define LETTER_WIDTH 6.7

enum {
    WIDTH = 1200,
    MARGIN = 12,
    TITLE_HEIGHT = 40,
    ROW = 18,
    MOST_ROWS = 400,
};

struct flame_box {
    uint32_t node, depth;
    double x, width;
};

struct cells VECTOR(struct flame_box);

struct drawing {
    const struct query *query;
    struct call_tree tree;
    struct map hue_of_module; /* its index plus one */
    struct markup svg;
    uint32_t rows;
};

static void drawing_free(struct drawing *drawing)
{
    call_tree_free(&drawing->tree);
    map_free(&drawing->hue_of_module);
    buffer_free(&drawing->svg.text);
}

static void lay_out(struct drawing *drawing, struct cells *cells)
{
    const struct call_node *nodes = drawing->tree.nodes.items;
    double scale = (WIDTH - 2 * MARGIN) / nodes[0].total.weight;
    vector_push(cells, (struct flame_box){.x = MARGIN, .width = WIDTH - 2 * MARGIN});
    for (size_t i = 0; i < cells->count && cells->items[i].depth < MOST_ROWS; i++) {
        struct flame_box parent = cells->items[i];
        for (uint32_t node = nodes[parent.node].first_child; node;
             node = nodes[node].next_sibling) {
            double width = nodes[node].total.weight * scale;
            if (width >= LEAST_WIDTH)
                vector_push(cells, (struct flame_box){node, parent.depth + 1, parent.x, width});
            parent.x += width;
        }
    }
    drawing->rows = vector_last(cells)->depth + 1;
}

/* Each module has a hue, in two shades so that neighbours stand apart. */
static const char *colour_of(struct drawing *drawing, function_id function)
{
    static const char *const hues[][2] = {
        {"#f5d28a", "#f1c466"}, {"#a6c9ec", "#8bb9e5"}, {"#94d6c4", "#73cab2"},
        {"#c4bde8", "#b1a8e1"}, {"#b8e0f6", "#a2d6f3"}, {"#eac7da", "#e3b5cf"},
    };
    module_id module = function_at(drawing->query->store, function)->module;
    if (function_at(drawing->query->store, function)->kind == FUNCTION_MARKER)
        return "#dde1e9";
    struct map_entry *entry = map_insert(&drawing->hue_of_module, module);
    if (!entry->value)
        entry->value = drawing->hue_of_module.count;
    return hues[(entry->value - 1) % LENGTH(hues)][function % 2];
}

static void draw_cell(struct drawing *drawing, const struct flame_box *cell)
{
    const struct query *query = drawing->query;
    const struct frame *frame = cell->node ? call_tree_frame(&drawing->tree, cell->node) : NULL;
    const char *name = frame ? function_name(query->store, frame->function) : "all";
    double weight = drawing->tree.nodes.items[cell->node].total.weight;
    uint32_t y = TITLE_HEIGHT + (drawing->rows - 1 - cell->depth) * ROW;
    struct buffer *svg = &drawing->svg.text;

    buffer_append_text(svg, "<g><title>");
    markup_append(&drawing->svg, name);
    buffer_printf(svg, "%s: %s, %.2f%%</title>", frame && frame->inlined ? " (inlined)" : "",
                  number_amount(weight, query->metric.unit).text,
                  100 * weight / call_tree_total(&drawing->tree).weight);
    buffer_printf(svg,
                  "<rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" rx=\"2\" fill=\"%s\"/>",
                  cell->x, y, GREATER(cell->width - 1, LEAST_WIDTH), ROW - 1,
                  frame ? colour_of(drawing, frame->function) : "#dde1e9");
    if (cell->width >= 8 + 3 * LETTER_WIDTH) {
        buffer_printf(svg, "<text x=\"%.1f\" y=\"%u\">", cell->x + 4, y + 12);
        markup_append_name(&drawing->svg, name, (size_t)((cell->width - 8) / LETTER_WIDTH));
        buffer_append_text(svg, "</text>");
    }
    buffer_append_text(svg, "</g>\n");
}

static struct error *write_flame_graph(const struct query *query, FILE *stream)
{
    AUTO(drawing_free) struct drawing drawing = {.query = query};
    query_tree(query, &query->metric, frame_key_call, NULL, &drawing.tree);
    double whole = call_tree_total(&drawing.tree).weight;
    if (whole <= 0)
        return error_new("there is nothing to draw: no stack has any %s", query->metric.name);
    call_tree_sort(&drawing.tree);
    AUTO(vector_free) struct cells cells = {0};
    lay_out(&drawing, &cells);

    unsigned height = TITLE_HEIGHT + drawing.rows * ROW + MARGIN;
    buffer_printf(&drawing.svg.text,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
                  "viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"11\" "
                  "fill=\"#1a1f2e\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
                  "<text x=\"%d\" y=\"24\" font-size=\"14\" font-weight=\"bold\">",
                  WIDTH, height, WIDTH, height, MARGIN);
    markup_append_title(&drawing.svg, query, whole);
    if (drawing.rows > MOST_ROWS)
        buffer_printf(&drawing.svg.text, " (cut at a depth of %d)", MOST_ROWS);
    buffer_append_text(&drawing.svg.text, "</text>\n");
    vector_for_each (cell, &cells)
        draw_cell(&drawing, cell);
    fprintf(stream, "%s</svg>\n", buffer_text(&drawing.svg.text));
    return NULL;
}

const struct exporter exporter_flamegraph = {
    .name = "flamegraph",
    .summary = "A flame graph, as an SVG picture",
    .write = write_flame_graph,
};
