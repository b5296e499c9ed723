#include "tests/fuzz/harness.hpp"
#include "tests/support/caliper_files.hpp"

namespace perfvault::fuzz {

std::vector<std::string> seeds() {
  using namespace testing;
  const std::string gpu =
      "__rec=node,id=12,attr=10,data=268,parent=3\n__rec=node,id=13,attr=8,data=function,parent=12\n"
      "__rec=node,id=14,attr=8,data=cupti.kernel.name,parent=3\n"
      "__rec=node,id=15,attr=8,data=iscale#cupti.activity.duration,parent=5\n"
      "__rec=node,id=16,attr=8,data=sum#time.duration,parent=5\n"
      "__rec=node,id=17,attr=8,data=sum#region.count,parent=5\n"
      "__rec=node,id=18,attr=8,data=omp.thread.id,parent=1\n"
      "__rec=node,id=20,attr=13,data=main\n__rec=node,id=21,attr=14,data=axpy<a\\,b>\n"
      "__rec=ctx,ref=20=21,attr=15,data=0.5\n__rec=ctx,ref=20=20,attr=16=17=18,data=7=2=1\n__rec=globals\n";
  return {spot_file(uneven_run(4, 2, 1), {{"launchdate", "1700000000"}}), cali_file(uneven_run(2, 2, 1)),
          gpu};
}

void run(std::string_view bytes) { import_files({{"run.cali", bytes}}, "run.cali"); }

}  // namespace perfvault::fuzz
