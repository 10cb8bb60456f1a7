/* Configs. Parsing one looks for the files that it names, and opens and runs none. */
#include "fuzzer/config/config.h"

#include "parsers.h"

static void add_samples(GPtrArray *samples)
{
	add_files(samples, "selftests/fuzz/samples/*.ini");
}

static bool parse(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Config) config = config_load(input_file(data, size), NULL, &error);

	if (config) {
		g_assert(config_has_service(config) != (config->program.command[0] != NULL));
		g_assert(config->campaign.time > 0 && config->campaign.jobs > 0 && config->campaign.max_length > 0);
		g_assert(config->campaign.shard >= 1 && config->campaign.shard <= config->campaign.shard_count);
		g_assert(g_path_is_absolute(config->campaign.output) &&
			 config->service.framing.split.length <= SEPARATOR_SIZE);
	}
	return check_outcome(config, error);
}

const Parser parser_config = { "config", add_samples, parse };
