#include "cli/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <random>

#include "analysis/hostlist.hpp"
#include "cli/values.hpp"
#include "kiln/error.hpp"
#include "system/text.hpp"
#include "version.hpp"

namespace kiln {
namespace {

constexpr const char* main_footer = R"(Examples:
  kiln                              Is this node healthy? The same as 'kiln check'.
  kiln burn -d 10m                  Every workload on every device, for ten minutes.
  kiln burn -cgemm,4000 -d 60 -b    One workload, with a line for scripts to read.
  kiln bench stream peak            The limits of each device.
  kiln check -o runs/               Keep the record.
  kiln check --expect good.jsonl    Fail if slower than a good node, or short of a device.
  kiln check --inject flip          A fire drill: this must fail.

Exit status: 0 passed, 1 failed, 2 bad command line or input, 3 could not test,
130 or 143 interrupted.)";

constexpr const char* burn_footer =
    R"(WORK is none, all, gemm[,N], stream[,N], memory[,PERCENT] or link.
With one of --cpu and --gpu given, the other is none. With neither, both are all.

Examples:
  kiln burn -d 8h -o runs/
  kiln burn -cgemm,4000 -ggemm,16384 --type f32 -d 5m
  kiln burn -cmemory,80 -d 1h)";

constexpr const char* bench_footer =
    R"(VALUES is 1024, 64,100,1000, [64,100,1000] or [100:500:100] (start, inclusive stop, step).
AXIS[pow2]=[10:20:2] gives powers of two. Sizes accept Ki, Mi and Gi.

Examples:
  kiln bench --list
  kiln bench stream.triad -a 'n[pow2]=[10:26:2]' -a type=f32 --device cpu
  kiln bench --suite full -o runs/ --format csv)";

constexpr const char* fleet_footer = R"(Examples:
  srun --exclusive --kill-on-bad-exit=0 kiln burn -d 10m -o runs/
  kiln fleet runs/ --nodes 'nid[0001-0512]' --hostlist
  kiln fleet runs/ --since 24h --format html > fleet.html)";

template <class Take>
void add(CLI::App& command, const std::string& names, const std::string& value,
         const std::string& help, Take take) {
  command.add_option_function<std::string>(names, take, help)->type_name(value);
}

std::string not_empty(std::string_view option, const std::string& text) {
  if (text.empty()) throw UsageError(fmt::format("{} needs a path", option));
  return text;
}

void add_output(CLI::App& command, Options& options) {
  add(command, "--format", "FORMAT",
      fmt::format("What goes to stdout: {}", fmt::join(format_names, ", ")),
      [&](const std::string& text) {
        options.format = static_cast<Format>(parse_choice("--format", text, format_names));
      });
  add(command, "-o,--output", "PATH",
      "Also write the record to this file, or to a new file in this folder/",
      [&](const std::string& text) { options.output = not_empty("-o", text); });
}

void add_common(CLI::App& command, Options& options) {
  add(command, "--device", "LIST",
      "cpu, cuda, cuda:1, opencl:0, sycl:0, name:TEXT, a UUID or a PCI address, with commas "
      "between",
      [&](const std::string& text) { options.selection = Selection(text); });
  add_output(command, options);
}

void add_measuring(CLI::App& command, Options& options) {
  add_common(command, options);
  add(command, "--seed", "N", "Repeat a run's data",
      [&](const std::string& text) { options.seed = parse_count("--seed", text, 0, UINT64_MAX); });
  add(command, "--inject", "KIND[,cpu=N][,device=ID]",
      "A fire drill: flip, stuck, nan, skip, hang, crash or slow", [&](const std::string& text) {
        options.inject = Injection::parse(text);
        options.inject_text = text;
      });
}

void add_burning(CLI::App& command, Options& options, const std::string& default_duration,
                 bool& batch) {
  add_measuring(command, options);
  add(command, "-d,--duration", "TIME",
      "Seconds of load, or 90s, 10m, 8h (default " + default_duration + ")",
      [&](const std::string& text) { options.burn.seconds = parse_duration("--duration", text); });
  add(command, "--expect", "PATH",
      "A good node's record, or a fleet's folder: fail a device that is missing, or slower",
      [&](const std::string& text) { options.expect = not_empty("--expect", text); });
  add(command, "--tolerance", "PERCENT", "How much slower than --expect passes (default 10)",
      [&](const std::string& text) { options.tolerance = parse_percent("--tolerance", text); });
  command.add_flag("-b,--batch", batch,
                   "Print one line per device and workload, as node-burn does");
}

void add_work(CLI::App& command, BurnRequest& request) {
  add(command, "-c,--cpu", "WORK", "What the CPU runs", [&](const std::string& text) {
    request.cpu = burn::Work::parse("--cpu", text);
    if (request.cpu->workloads == std::vector{burn::Workload::link}) {
      throw UsageError(
          "--cpu link: link copies between the host and an accelerator, so give it to --gpu");
    }
  });
  add(command, "-g,--gpu", "WORK", "What every other selected device runs",
      [&](const std::string& text) { request.gpu = burn::Work::parse("--gpu", text); });
  add(command, "--swing", "SECONDS",
      "All devices step between this long at full load and this long idle",
      [&](const std::string& text) { request.swing = parse_duration("--swing", text); });
  add(command, "--type", "TYPE",
      "f64 (the default), f32, and where the device has them tf32, f16, bf16, fp8",
      [&](const std::string& text) { request.type = parse_type("--type", text); });
}

void add_bench(CLI::App& command, Options& options, std::optional<bool>& light) {
  command.footer(bench_footer);
  command.add_option("NAME", options.cases.names, "Benchmarks, by dotted prefix")->type_name("");
  command.add_option("-a,--axis", options.cases.axes, "Values of an axis; axes multiply out")
      ->type_name("AXIS=VALUES")
      ->allow_extra_args(false);
  command.add_flag("--list", options.list, "Show the benchmarks with their axes and defaults");
  add(command, "--suite", "light|full", "A ready selection; light is the default with no NAME",
      [&](const std::string& text) {
        light =
            parse_choice("--suite", text, std::array<std::string_view, 2>{"light", "full"}) == 0;
      });
  add(command, "--max-time", "SECONDS",
      "The most that one case is sampled for (default 0.3, and 0.15 in the light suite)",
      [&](const std::string& text) {
        options.sampling.max_seconds = parse_duration("--max-time", text);
      });
  add(command, "--samples", "N", "Take this many samples", [&](const std::string& text) {
    options.sampling.samples = parse_count("--samples", text, 1, 10'000'000);
  });
  add(command, "--warmup", "N", "Warm up with this many iterations", [&](const std::string& text) {
    options.sampling.warmup = parse_count("--warmup", text, 0, 10'000'000);
  });
  add(command, "--blas", "LIBRARY", "The CBLAS library that impl=vendor uses on the CPU",
      [](const std::string& text) { setenv("KILN_BLAS", not_empty("--blas", text).c_str(), 1); });
  command.add_flag("--no-roofs", options.no_roofs,
                   "Save the time of measuring the limits that results are held against");
  command.add_flag("--cold", options.sampling.cold, "Empty the caches before each sample");
  add(command, "--save-arrays", "DIR", "Write each case's inputs and output as NumPy files",
      [&](const std::string& text) { options.arrays = not_empty("--save-arrays", text); });
  add_measuring(command, options);
}

void add_compare(CLI::App& command, Options& options) {
  command
      .add_option("PATH", options.paths,
                  "OLD and NEW: each a record, a folder of them, or Google Benchmark's JSON")
      ->required()
      ->expected(2)
      ->type_name("");
  add(command, "--threshold", "PERCENT", "How much slower is a regression (default 5)",
      [&](const std::string& text) { options.threshold = parse_percent("--threshold", text); });
  add_output(command, options);
}

void add_fleet(CLI::App& command, Options& options) {
  command.footer(fleet_footer);
  command.add_option("PATH", options.paths, "Records, or folders of them")
      ->required()
      ->type_name("");
  add(command, "--nodes", "LIST", "The nodes that should have reported, as in 'nid[0001-0512]'",
      [&](const std::string& text) { options.fleet.nodes = expand_hosts(text); });
  add(command, "--since", "TIME",
      "Leave out runs from before 2027-01-31, 2027-01-31T14:00 (UTC) or 24h ago",
      [&](const std::string& text) { options.fleet.since = parse_moment("--since", text); });
  command.add_flag("--hostlist", options.hostlist,
                   "Print only the bad nodes, as scontrol takes them");
  add_output(command, options);
}

// Only bench takes names, so before any other default command a word is a mistyped command.
bool lacks_command(const CLI::App& app, const std::vector<std::string>& arguments,
                   const std::string& default_command) {
  if (arguments.empty()) return true;
  const std::string& first = arguments[0];
  if (first == "-h" || first == "--help" || first == "--version") return false;
  return first.starts_with('-') ||
         (default_command == "bench" &&
          app.get_subcommands([&](const CLI::App* command) { return command->get_name() == first; })
              .empty());
}

}  // namespace

std::optional<Options> parse_options(const std::string& program, std::vector<std::string> arguments,
                                     const std::string& default_command) {
  Options options;
  options.program = program;
  options.line = shell_quoted(program);
  for (const std::string& argument : arguments) options.line += " " + shell_quoted(argument);
  options.seed = std::random_device()();
  bool batch = false;

  CLI::App app("kiln burns in and measures compute nodes, and verifies every number.", program);
  app.set_version_flag("--version", fmt::format("kiln {}", version));
  app.footer(main_footer);
  app.require_subcommand(0, 1);
  const auto add_command = [&](Command command, const char* name, const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&options, command] {
      options.command = command;
    });
  };
  add_burning(add_command(Command::check, "check",
                          "Is this node healthy? Every workload on every device, within 10 s"),
              options, "4", batch);
  CLI::App& burn =
      add_command(Command::burn, "burn", "Does it stay right and fast under sustained full load?");
  burn.footer(burn_footer);
  add_work(burn, options.burn);
  add_burning(burn, options, "10", batch);
  std::optional<bool> light;
  add_bench(
      add_command(Command::bench, "bench",
                  "How fast is this kernel on each device, and how close is that to its limit?"),
      options, light);
  add_common(
      add_command(Command::devices, "devices", "What is here, and why is a backend missing?"),
      options);

  add_compare(add_command(Command::compare, "compare", "What changed, beyond noise?"), options);
  add_fleet(add_command(Command::fleet, "fleet", "Which nodes are bad, or unlike their peers?"),
            options);
  CLI::App& report = add_command(Command::report, "report", "The same results in another format");
  report.add_option("PATH", options.paths, "Records, or folders of them")
      ->required()
      ->type_name("");
  add_output(report, options);

  if (lacks_command(app, arguments, default_command))
    arguments.insert(arguments.begin(), default_command);
  std::reverse(arguments.begin(), arguments.end());
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0)
      throw UsageError(fmt::format("{} (see kiln --help)", error.what()));
    app.exit(error);
    return std::nullopt;
  }

  if (batch && options.format != Format::table)
    throw UsageError("--batch and --format both say what goes to stdout");
  if (options.command == Command::devices && options.format != Format::table &&
      options.format != Format::jsonl) {
    throw UsageError("devices has no results to show: its --format is table or jsonl");
  }
  if (options.hostlist && options.format != Format::table)
    throw UsageError("--hostlist and --format both say what goes to stdout");
  if (options.format == Format::gbench &&
      (options.command == Command::compare || options.command == Command::fleet))
    throw UsageError("--format gbench holds the times of a run, and this command gives findings");
  if (batch) options.format = Format::batch;
  options.cases.light = light.value_or(options.cases.names.empty());
  if (options.cases.light && !options.sampling.max_seconds) options.sampling.max_seconds = 0.15;
  options.burn.brief = options.command == Command::check;
  if (options.burn.seconds == 0) options.burn.seconds = options.burn.brief ? 4 : 10;
  return options;
}

}  // namespace kiln
