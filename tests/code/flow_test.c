/* Blocks and loops of small routines whose shape is known. */
#include "code/flow_graph.h"
#include "support/unit.h"

struct shape {
    struct routine routine;
    struct flow_graph graph;
};

static void shape_free(struct shape *shape)
{
    flow_graph_free(&shape->graph);
    routine_free(&shape->routine);
}

static void build(struct shape *shape, enum machine machine, const void *bytes, size_t size)
{
    assert_success(decoder_prepare(machine));
    *shape = (struct shape){.routine = {machine, .entry = 0x1000}};
    vector_push(&shape->routine.parts, (struct routine_part){0x1000, bytes, size});
    routine_decode(&shape->routine);
    flow_graph_build(&shape->graph, &shape->routine);
}

TEST(an_aarch64_nest_has_its_depths_and_vectors)
{
    static const uint32_t code[] = {
        0xd2800002, /*        mov x2, 0 */
        0xd2800003, /* outer: mov x3, 0 */
        0x3ce36800, /* inner: ldr q0, [x0, x3] */
        0x4e20d400, /*        fadd v0.4s, v0.4s, v0.4s */
        0x91004063, /*        add x3, x3, 16 */
        0xf101007f, /*        cmp x3, 64 */
        0x54ffff81, /*        b.ne inner */
        0x1e612821, /*        fadd d1, d1, d1 */
        0xf1000421, /*        subs x1, x1, 1 */
        0xb5ffff01, /*        cbnz x1, outer */
        0xd65f03c0, /*        ret */
    };
    AUTO(shape_free) struct shape shape;
    build(&shape, MACHINE_AARCH64, code, sizeof code);
    const struct loop *loops = shape.graph.loops.items;
    assert_int_equal(shape.graph.blocks.count, 5);
    assert_int_equal(shape.graph.loops.count, 2);
    assert_int_equal(loops[0].vector_bits, 0);
    assert_int_equal(loops[1].vector_bits, 128);
    assert_int_equal(loops[1].depth, 2);
    assert_int_equal(shape.graph.blocks.items[loops[1].header].first, 2);
}

TEST(a_loop_with_two_ways_in_is_one_loop)
{
    static const uint8_t code[] = {
        0x85, 0xff, /*         test edi, edi */
        0x74, 0x02, /*         jz second */
        0xff, 0xc0, /* first:  inc eax */
        0xff, 0xce, /* second: dec esi */
        0x75, 0xfa, /*         jnz first */
        0xc3,       /*         ret */
    };
    AUTO(shape_free) struct shape shape;
    build(&shape, MACHINE_X86_64, code, sizeof code);
    assert_int_equal(shape.graph.loops.count, 1);
    assert_int_equal(shape.graph.loops.items[0].header_count, 2);
}

TEST(a_jump_back_to_shared_code_is_no_loop)
{
    static const uint8_t code[] = {
        0x85, 0xff, /*       test edi, edi */
        0x75, 0x01, /*       jnz rare */
        0xc3,       /* done: ret */
        0x31, 0xc0, /* rare: xor eax, eax */
        0xeb, 0xfb, /*       jmp done */
    };
    AUTO(shape_free) struct shape shape;
    build(&shape, MACHINE_X86_64, code, sizeof code);
    assert_int_equal(shape.graph.blocks.count, 3);
    assert_int_equal(shape.graph.loops.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_aarch64_nest_has_its_depths_and_vectors),
        cmocka_unit_test(a_loop_with_two_ways_in_is_one_loop),
        cmocka_unit_test(a_jump_back_to_shared_code_is_no_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
