#pragma once

#include "engine/messages/replay.hpp"
#include "engine/messages/traffic.hpp"
#include "engine/messages/wait_tables.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

Figure message_matrix_figure(const Traffic& traffic);
Figure message_sizes_figure(const Traffic& traffic);
Figure message_hosts_figure(const Traffic& traffic);
Figure waits_figure(const WaitSummary& waits);
Figure replay_figure(const IdealReplay& replay);

}  // namespace perfvault
