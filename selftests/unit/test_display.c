#include "fuzzer/output/html.h"
#include "listing.h"
#include "terminal.h"
#include "unit.h"

static const struct {
	const char *text;
	unsigned columns;
	const char *fitted;
	unsigned width;
} lines[] = {
	{ "abcdef", 6, "abcdef", 6 },
	{ "abcdefg", 6, "abc...", 6 },
	{ "abc", 2, "..", 2 },
	{ "abc", 0, "", 0 },
	{ "\u6f22\u5b57\u6f22\u5b57", 6, "\u6f22...", 5 },
	{ "a\033[2J\r\n\tb", 20, "a?[2J?  b", 9 },
};

START_TEST(any_text_fits_one_line)
{
	unsigned width;
	g_autofree char *fitted = terminal_fit(lines[_i].text, lines[_i].columns, &width);

	ck_assert_str_eq(fitted, lines[_i].fitted);
	ck_assert_uint_eq(width, lines[_i].width);
}
END_TEST

START_TEST(a_source_that_has_moved_is_found_in_the_source_folder)
{
	g_autoptr(Listing) listing = listing_new("selftests");

	ck_assert_str_eq(listing_line(listing, "/gone/unit/test_display.c", 3), "#include \"terminal.h\"");
	ck_assert_ptr_null(listing_line(listing, "/gone/unit/test_display.c", 100000));
	ck_assert_ptr_null(listing_line(listing, "/gone/nothing.c", 1));
}
END_TEST

START_TEST(a_path_is_shortened_at_whole_folders_only)
{
	ck_assert_str_eq(path_shorten("/src/lib/a.c", "/src/lib/"), "a.c");
	ck_assert_str_eq(path_shorten("/project/library/a.c", "/project/lib"), "/project/library/a.c");
}
END_TEST

static char *page_for_input(const char *name)
{
	json_t *result = json_pack("{s[{ss}]}", "targets", "input", name);
	char *page = html_report(result, (const char *[]){ "selftests/unit", NULL }, NULL);

	json_decref(result);
	return page;
}

START_TEST(the_page_holds_no_input_from_outside_the_output_folder)
{
	g_autofree char *inside = page_for_input("unit.h"), *outside = page_for_input("../run.sh");

	ck_assert_ptr_null(strstr(inside, "\"inputs\":{}"));
	ck_assert_ptr_nonnull(strstr(outside, "\"inputs\":{}"));
}
END_TEST

START_TEST(no_text_can_end_the_data_of_the_page)
{
	g_autofree char *page = page_for_input("</script><!--");

	ck_assert_ptr_nonnull(strstr(page, "\\u003c/script>\\u003c!--"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, any_text_fits_one_line, 0, G_N_ELEMENTS(lines));
	tcase_add_test(tests, a_source_that_has_moved_is_found_in_the_source_folder);
	tcase_add_test(tests, a_path_is_shortened_at_whole_folders_only);
	tcase_add_test(tests, the_page_holds_no_input_from_outside_the_output_folder);
	tcase_add_test(tests, no_text_can_end_the_data_of_the_page);
}
