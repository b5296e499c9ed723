#include "tests/support/cube_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "tests/support/support.hpp"

namespace perfvault::testing {
namespace {

template <class Number>
std::string cube_bytes(Number value, bool big_endian) {
  std::string bytes(reinterpret_cast<const char*>(&value), sizeof value);
  if (big_endian) std::ranges::reverse(bytes);
  return bytes;
}

/// One block that is stored as it is.
std::string zlib_stream(const std::string& bytes) {
  std::uint32_t low = 1, high = 0;
  for (const char byte : bytes) {
    low = (low + static_cast<unsigned char>(byte)) % 65521;
    high = (high + low) % 65521;
  }
  const auto size = static_cast<std::uint16_t>(bytes.size());
  return "\x78\x01\x01" + cube_bytes(size, false) + cube_bytes(static_cast<std::uint16_t>(~size), false) +
         bytes + cube_bytes(high << 16 | low, true);
}

/// Its checksum is wrong, as some versions of Score-P write it.
std::string cube_member(const std::string& name, const std::string& content) {
  std::string header(512, '\0');
  header.replace(0, name.size(), name)
      .replace(124, 11, fmt::format("{:011o}", content.size()))
      .replace(257, 5, "ustar");
  return header + content + std::string((512 - content.size() % 512) % 512, '\0');
}

std::string cube_metric(int id, const std::vector<std::string>& rows, const CubeLayout& layout) {
  const auto wide = [&](std::size_t number) { return cube_bytes<std::uint64_t>(number, layout.big_endian); };
  const auto narrow = [&](std::size_t number) {
    return cube_bytes(static_cast<std::uint32_t>(number), layout.big_endian);
  };
  std::string positions, table, content;
  std::size_t count = 0;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (rows[at].find_first_not_of('\0') == std::string::npos) continue;
    const std::string row = layout.compressed ? zlib_stream(rows[at]) : rows[at];
    positions += narrow(at);
    table += wide(count++ * rows[at].size()) + wide(content.size()) + wide(row.size());
    content += row;
  }
  return cube_member(fmt::format("{}.data", id),
                     (layout.compressed ? "ZCUBEX.DATA" + wide(count) + table : "CUBEX.DATA") + content) +
         cube_member(fmt::format("{}.index", id),
                     "CUBEX.INDEX" + narrow(1) + std::string("\0\0\1", 3) + narrow(count) + positions);
}

std::string cube_system(int threads, int threads_a_rank) {
  std::string xml = "<system><systemtreenode Id='0'><name>node n7</name><class>node</class>";
  for (int at = 0; at < threads; ++at) {
    if (at % threads_a_rank == 0)
      xml += fmt::format("<locationgroup><name>MPI Rank {0}</name><rank>{0}</rank><type>process</type>",
                         at / threads_a_rank);
    xml += fmt::format("<location Id='{}'><name>Thread</name><rank>{}</rank><type>thread</type></location>",
                       threads - 1 - at, at % threads_a_rank);
    if ((at + 1) % threads_a_rank == 0 || at + 1 == threads) xml += "</locationgroup>";
  }
  return xml + "</systemtreenode></system>";
}

}  // namespace

std::string cube_file(const std::vector<CubeNode>& nodes, const CubeLayout& layout) {
  const std::size_t threads = nodes.at(0).seconds.size();
  std::vector<std::vector<std::size_t>> children(nodes.size() + 1);  // the first are the roots
  std::vector<std::vector<double>> inclusive(nodes.size() + 1, std::vector<double>(threads));
  for (std::size_t at = nodes.size(); at-- > 0;) {
    const auto above = static_cast<std::size_t>(nodes[at].parent) + 1;
    children[above].insert(children[above].begin(), at);
    for (std::size_t thread = 0; thread < threads; ++thread)
      inclusive[above][thread] += inclusive[at + 1][thread] += nodes[at].seconds[thread];
  }

  std::vector<std::string> times, visits;
  std::string regions, tree;
  const auto number = [&](std::size_t at) {
    std::string& row = times.emplace_back();
    for (std::size_t thread = threads; thread-- > 0;)
      row += cube_bytes(inclusive[at + 1][thread], layout.big_endian);
  };
  const std::function<void(std::size_t)> expand = [&](std::size_t at) {
    std::string& row = visits.emplace_back();
    for (std::size_t thread = threads; thread-- > 0;)
      row += cube_bytes<std::uint64_t>(nodes[at].seconds[thread] != 0 ? 2 : 0, layout.big_endian);
    regions += fmt::format("<region id='{}' mod='heat.c' begin='3' end='9'><name>{}</name></region>", at,
                           nodes[at].region);
    tree += fmt::format("<cnode id='{}' calleeId='{}'>", nodes.size() - at, at);
    std::ranges::for_each(children[at + 1], number);
    std::ranges::for_each(children[at + 1], expand);
    tree += "</cnode>";
  };
  for (const std::size_t root : children[0]) {
    number(root);
    expand(root);
  }
  const std::string anchor = fmt::format(
      "<?xml version='1.0'?><cube version='4.4'>{}<metrics>"
      "<metric id='0' "
      "type='EXCLUSIVE'><uniq_name>visits</uniq_name><dtype>UINT64</dtype><uom>occ</uom></metric>"
      "<metric id='1' "
      "type='INCLUSIVE'><uniq_name>time</uniq_name><dtype>DOUBLE</dtype><uom>sec</uom></metric>"
      "</metrics><program>{}{}</program>{}</cube>",
      layout.attributes, regions, tree, cube_system(static_cast<int>(threads), layout.threads_a_rank));
  return cube_metric(0, visits, layout) + cube_metric(1, times, layout) +
         cube_member("anchor.xml", layout.compressed ? gzipped(anchor) : anchor) + std::string(1024, '\0');
}

}  // namespace perfvault::testing
