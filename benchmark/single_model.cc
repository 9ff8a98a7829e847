// Times whole models, on one thread and on all.
#include <iostream>
#include <set>
#include <thread>

#include "terminal.h"
#include "time_model.h"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc < 2) {
    std::cerr << "usage: benchmark_single_model MODEL.dab... [--benchmark_FLAG...]\n";
    return 2;
  }
  return dabnn::report_outcome("benchmark_single_model", [&]() -> dabnn::Status {
    for (const std::string& path : std::vector<std::string>(argv + 1, argv + argc)) {
      DABNN_ASSIGN_OR_RETURN(const dabnn::Model model, dabnn::Model::from_file(path));
      for (const int threads : std::set{1U, std::max(1U, std::thread::hardware_concurrency())}) {
        const std::string name = dabnn::printable(path) + "/threads:" + std::to_string(threads);
        benchmark::RegisterBenchmark(name.c_str(), dabnn::time_model, model, threads)
            ->UseRealTime()
            ->Unit(benchmark::kMillisecond);
      }
    }
    benchmark::RunSpecifiedBenchmarks();
    return {};
  });
}
