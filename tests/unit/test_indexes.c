#include "elf/binary.h"
#include "elf/kallsyms.h"
#include "elf/unwind/derive.h"
#include "index/cache.h"
#include "unit.h"

#define ID 7

static struct index *index_of(struct builder *builder)
{
    g_autoptr(GBytes) bytes = builder_finish(builder, ID);

    return index_open(bytes, ID);
}

static const char *name_at(const struct index *index, uint64_t address)
{
    const struct symbol *symbol = index_lookup(index, SECTION_SYMBOLS, address);

    return symbol ? index_name(index, symbol->name) : "(none)";
}

TEST(a_symbol_covers_its_own_size_and_no_more)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(builder_t) builder = builder_new();
    uint32_t sizes[200];
    char name[16];

    for (int i = G_N_ELEMENTS(sizes) - 1; i >= 0; i--) {
        sizes[i] = g_rand_int_range(random, 0, 17);
        g_snprintf(name, sizeof(name), "__alias%d", i);
        builder_add_symbol(builder, 16 * (i + 1), sizes[i], name, BINDING_EXPORTED);
        builder_add_symbol(builder, 16 * (i + 1), sizes[i], name + 2, BINDING_EXPORTED);
        builder_add_symbol(builder, 16 * (i + 1), sizes[i], "local", BINDING_LOCAL);
    }
    struct index *index = index_of(builder);
    assert_string_equal(name_at(index, 0), "(none)");
    for (uint32_t at = 0; at < 16 * G_N_ELEMENTS(sizes); at++) {
        g_snprintf(name, sizeof(name), "alias%d", at / 16);
        assert_string_equal(name_at(index, 16 + at), at % 16 < sizes[at / 16] ? name : "(none)");
    }
    index_close(index);
}

TEST(kallsyms_gives_the_kernels_and_each_modules_functions)
{
    static char text[] = "0000000000000000 A fixed_percpu_data\n"
                         "ffffffff81000000 T _stext\n"
                         "ffffffff81000000 t startup\n"
                         "ffffffff81000100 T vfs_read\n"
                         "ffffffff81000200 T _etext\n"
                         "ffffffff82000000 D jiffies\n"
                         "ffffffff83000000 t boot_only\n"
                         "ffffffffc0001040 t nft_last\t[nf_tables]\n"
                         "ffffffffc0001000 T nft_first\t[nf_tables]\n"
                         "ffffffffc0009000 t bpf_prog_0123_x\t[bpf]\n";
    g_autoptr(builder_t) builder = builder_new();
    FILE *kallsyms = fmemopen(text, strlen(text), "r");

    assert_true(kallsyms_read(builder, kallsyms));
    fclose(kallsyms);
    struct index *index = index_of(builder);
    assert_string_equal(name_at(index, 0xffffffff810000ff), "startup");
    assert_string_equal(name_at(index, 0xffffffff810001ff), "vfs_read");
    assert_string_equal(name_at(index, 0xffffffff81000200), "(none)");
    assert_string_equal(name_at(index, 0xffffffff83000000), "(none)");
    assert_string_equal(name_at(index, 0xffffffffc000103f), "nft_first");
    assert_string_equal(name_at(index, 0xffffffffc0002000), "(none)");
    assert_string_equal(name_at(index, 0xffffffffc0009000), "(none)");
    assert_string_equal(
        index_name(index, index_segment_at_address(index, 0xffffffffc0001050)->name),
        "[nf_tables]");
    index_close(index);
}

static void bytes_damage(GRand *random, uint8_t *bytes, size_t size)
{
    for (int n = g_rand_int_range(random, 1, 30); n > 0; n--)
        bytes[g_rand_int_range(random, 0, (int)size)] = g_rand_int(random);
}

TEST(a_damaged_binary_still_gives_an_index)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autofree char *original = NULL;
    int with_functions = 0;
    size_t size;

    assert_true(g_file_get_contents("/bin/true", &original, &size, NULL));
    for (int round = 0; round < 500; round++) {
        g_autofree uint8_t *image = g_memdup2(original, size);
        g_autoptr(builder_t) builder = builder_new();

        bytes_damage(random, image, size);
        binary_read(builder, (struct image){image, round % 10 ? size : size * round / 500},
                    (struct image){0});
        struct index *index = index_of(builder);
        assert_non_null(index);
        with_functions += index->header->bytes[SECTION_FUNCTIONS] > 0;
        index_close(index);
    }
    assert_in_range(with_functions, 250, 499);
}

TEST(any_bytes_taken_for_code_give_rows_in_order_and_functions_apart)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autoptr(GArray) switches = g_array_new(FALSE, FALSE, sizeof(struct stack_switch));
    /* Pushes, pops, returns, branches and calls, so that many stretches pass for functions. */
    static const uint8_t common[] = {0x55, 0x5d, 0x53, 0x5b, 0xc3, 0xc3, 0x74,
                                     0xeb, 0x02, 0x90, 0xd6, 0x5f, 0x03, 0xc0};
    size_t functions = 0;

    for (int round = 0; round < 100; round++) {
        g_autoptr(builder_t) builder = builder_new();
        g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct code_range));
        uint8_t code[2048];

        for (size_t i = 0; i < sizeof(code); i++)
            code[i] = g_rand_boolean(random) ? g_rand_int(random)
                                             : common[g_rand_int(random) % sizeof(common)];
        builder_add_segment(builder, (struct segment){.size = sizeof(code)}, NULL);
        builder_add_entry(builder, g_rand_int(random) % sizeof(code));
        g_array_append_vals(ranges, &(struct code_range){cursor_over(code, sizeof(code)), 0}, 1);
        derive_rules(builder, round % 2 ? &arch_x86 : &arch_arm64, ranges, switches);
        struct index *index = index_of(builder);
        const struct unwind_row *rows = index->sections[SECTION_UNWIND_ROWS];
        const struct symbol *found = index->sections[SECTION_FUNCTIONS];

        for (size_t i = 0; i < index->header->bytes[SECTION_UNWIND_ROWS] / sizeof(*rows); i++) {
            assert_in_range(rows[i].offset, i ? rows[i - 1].offset + 1 : 0, sizeof(code));
            assert_true(rows[i].rule * sizeof(struct unwind_rule) <
                        index->header->bytes[SECTION_RULES]);
        }
        for (size_t i = 0; i < index->header->bytes[SECTION_FUNCTIONS] / sizeof(*found);
             i++, functions++)
            assert_in_range(found[i].address, i ? found[i - 1].address + found[i - 1].size : 0,
                            sizeof(code) - found[i].size);
        index_close(index);
    }
    assert_true(functions > 1000);
}

TEST(a_damaged_index_is_refused_or_stays_within_its_bounds)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(builder_t) builder = builder_new();
    int opened = 0;

    for (int i = 0; i < 100; i++)
        builder_add_symbol(builder, 16 * i, 16, "name", BINDING_LOCAL);
    g_autoptr(GBytes) original = builder_finish(builder, ID);
    const size_t size = g_bytes_get_size(original);
    assert_null(index_open(original, ID + 1));
    for (int round = 0; round < 1000; round++) {
        uint8_t *copy = g_memdup2(g_bytes_get_data(original, NULL), size);
        g_autoptr(GBytes) bytes = g_bytes_new_take(copy, size);

        bytes_damage(random, copy, size);
        struct index *index = index_open(bytes, ID);
        for (int at = 0; index && at < 1600; at += 16)
            assert_in_range(strlen(name_at(index, at)), 0, size);
        opened += index != NULL;
        g_clear_pointer(&index, index_close);
    }
    assert_in_range(opened, 1, 999);
}

TEST(the_cache_stays_within_its_size_and_keeps_the_newest)
{
    char *directory = directory_new();
    struct cache *cache = cache_open(directory, 40 * KIB, NULL);
    int kept = 0;

    for (uint64_t id = 1; id <= 50; id++) {
        g_autoptr(builder_t) builder = builder_new();
        g_autoptr(GBytes) bytes = builder_finish(builder, id);

        assert_true(cache_put(cache, id, bytes, NULL));
    }
    for (uint64_t id = 1; id <= 50; id++) {
        struct index *index = cache_get(cache, id);

        assert_true(index || id < 50);
        kept += index != NULL;
        g_clear_pointer(&index, index_close);
    }
    assert_in_range(kept, 6, 10); /* a block each */
    cache_close(cache);
    directory_remove(directory);
}

RUN_TESTS(T(a_symbol_covers_its_own_size_and_no_more),
          T(kallsyms_gives_the_kernels_and_each_modules_functions),
          T(a_damaged_binary_still_gives_an_index),
          T(any_bytes_taken_for_code_give_rows_in_order_and_functions_apart),
          T(a_damaged_index_is_refused_or_stays_within_its_bounds),
          T(the_cache_stays_within_its_size_and_keeps_the_newest))
