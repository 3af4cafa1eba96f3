// The command line, and a console table with a line for each case.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <regex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/race.hpp"

namespace bench {
namespace {

bool any_of_ours_wrong = false;

void print_help() {
  std::puts(
      "ksscan_bench [--size=LOG2]     elements in a case: 2^12 to 2^30\n"
      "             [--rounds=N]      samples behind each median\n"
      "             [--seed=N]        draws the cases named random/, everyday/ and plain/\n"
      "             [--shapes=N]      how many are named random/; an eighth as many of each plain/ "
      "kind\n"
      "             [--peers=REGEX]   run only these peers; --peers=none runs none\n"
      "             [--skip=REGEX]    leave these peers out\n"
      "and the options of Kokkos and of Google Benchmark:");
  benchmark::PrintDefaultHelp();
}

bool read_option(std::string_view argument) {
  const std::string_view name = argument.substr(0, argument.find('=') + 1);
  const std::string value(argument.substr(name.size()));
  try {
    if (name == "--size=") {
      settings.size = std::stoi(value);
      return settings.size >= 12 && settings.size <= 30;
    }
    if (name == "--rounds=") {
      settings.rounds = std::stoi(value);
      return settings.rounds >= 1;
    }
    if (name == "--seed=" || name == "--shapes=") {
      return ((name == "--seed=" ? settings.seed : settings.shapes) = std::stoi(value)) >= 0;
    }
    if (name == "--peers=" || name == "--skip=") {
      const std::regex valid(value);
      (name == "--peers=" ? settings.peers : settings.skip) = value;
      return true;
    }
  } catch (const std::exception&) {
    return false;
  }
  return false;
}

template <class Space>
std::string device_name([[maybe_unused]] const Space& exec) {
  if constexpr (requires { exec.cuda_device_prop(); }) {
    return exec.cuda_device_prop().name;
  } else if constexpr (requires { exec.hip_device_prop(); }) {
    return exec.hip_device_prop().name;
  } else {
    return "CPU";
  }
}

class Table : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override {
    std::printf(
        "%s, Kokkos::%s, 2^%d elements. Speeds are over that of the copy, or of the plain code.\n",
        device_name(Exec()).c_str(), Exec::name(), settings.size);
    std::printf("%-48s %9s %9s %6s  %s\n", "case", "its us", "ksscan us", "ksscan", "others");
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration) print(run.run_name.function_name, run.counters);
    }
    std::fflush(stdout);
  }

  void Finalize() override {
    for (auto& [group, cases] : groups_) {
      if (!cases.empty()) summarise(group, cases);
    }
  }

 private:
  using Shares = std::vector<std::pair<double, std::string>>;  // and the name of each one's case

  static void summarise(const std::string& group, Shares& cases) {
    std::sort(cases.begin(), cases.end());
    double logs = 0;
    for (const auto& [share, name] : cases) logs += std::log(share);
    std::printf(
        "\n%zu cases of %s, seed %d: geometric mean %.3f, 5th percentile %.3f, %td under 0.85. The "
        "worst:\n",
        cases.size(), group.c_str(), settings.seed,
        std::exp(logs / static_cast<double>(cases.size())), cases[cases.size() / 20].first,
        std::ranges::count_if(cases, [](const auto& one) { return one.first < 0.85; }));
    cases.resize(std::min<std::size_t>(cases.size(), 10));
    for (const auto& [share, name] : cases) std::printf("%6.3f  %s\n", share, name.c_str());
  }

  void print(const std::string& name, benchmark::UserCounters counters) {
    const std::string reference = name.starts_with("plain/") ? "plain" : "copy";
    const double copy = counters["seconds:" + reference], ours = counters["seconds:ksscan"];
    const double share = ours > 0 ? copy / ours : 0;
    for (auto& [group, cases] : groups_) {
      if (name.starts_with(group)) cases.emplace_back(share, name);
    }
    std::printf("%-48s %9.2f %9.2f %6.3f", name.c_str(), copy * 1e6, ours * 1e6, share);
    std::vector<std::pair<double, std::string>> others;
    for (const auto& [key, counter] : counters) {
      const std::string entry = key.substr(key.find(':') + 1);
      if (key.starts_with("wrong:")) std::printf("  %s WRONG", entry.c_str());
      if (key.starts_with("seconds:") && entry != reference && entry != "ksscan") {
        others.emplace_back(counter.value, entry);
      }
    }
    std::sort(others.begin(), others.end());
    for (const auto& [seconds, entry] : others) {
      std::printf("  %s %.2f%s", entry.c_str(), copy / seconds, seconds < ours ? "!" : "");
    }
    std::puts("");
  }

  // The cases whose names start so get a summary.
  std::map<std::string, Shares> groups_ = {{"everyday/", {}},
                                           {"plain/", {}},
                                           {"random/", {}},
                                           {"recurrence/bf16/", {}},
                                           {"recurrence/float/", {}}};
};

}  // namespace

void add_case(const std::string& name, std::function<void(Race&)> prepare) {
  // One iteration is a whole race, so that its entries can take turns.
  const auto body = [prepare = std::move(prepare)](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) {
      Race race;
      prepare(race);
      Race::Figures figures = race.run();
      for (const auto& [key, value] : figures) {
        state.counters[key] = value;
        any_of_ours_wrong |= key.starts_with("wrong:ksscan");
      }
      state.SetIterationTime(figures["seconds:ksscan"]);
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), body)->Iterations(1)->UseManualTime();
}

}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  benchmark::Initialize(&argc, argv, print_help);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  for (int i = 1; i < argc; ++i) {
    if (!read_option(argv[i])) {
      std::fprintf(stderr, "ksscan_bench: bad option %s; see --help\n", argv[i]);
      return 2;
    }
  }
  benchmark::AddCustomContext("device", device_name(Exec()));
  benchmark::AddCustomContext("backend", Exec::name());
  benchmark::AddCustomContext(
      "kokkos", std::to_string(KOKKOS_VERSION_MAJOR) + "." + std::to_string(KOKKOS_VERSION_MINOR));
  benchmark::AddCustomContext("concurrency", std::to_string(Exec().concurrency()));
  benchmark::AddCustomContext("size", std::to_string(settings.size));
  benchmark::AddCustomContext("seed", std::to_string(settings.seed));
  for (const auto add : Cases::all) add();

  Table table;
  const bool ran = benchmark::RunSpecifiedBenchmarks(&table) > 0;
  benchmark::Shutdown();
  return ran && !any_of_ours_wrong ? EXIT_SUCCESS : EXIT_FAILURE;
}
