#include "recorder/sampler/unwind.hpp"

#include <dwarf.h>

#include <cstring>
#include <optional>

namespace perfvault::recorder {
namespace {

using Word = std::uint64_t;

std::optional<Word> read_word(const StackCopy& stack, Word address) {
  // Compared by subtraction, since rules may ask for addresses near 2^64.
  Word word = 0;
  if (stack.bytes.size() < sizeof word || address - stack.start > stack.bytes.size() - sizeof word)
    return std::nullopt;
  std::memcpy(&word, stack.bytes.data() + (address - stack.start), sizeof word);
  return word;
}

std::optional<Word> combine(std::uint8_t operation, Word left, Word right) {
  if (operation == DW_OP_plus) return left + right;
  if (operation == DW_OP_minus) return left - right;
  if (operation == DW_OP_mul) return left * right;
  if (operation == DW_OP_and) return left & right;
  if (operation == DW_OP_shl && right < 64) return left << right;
  if (operation == DW_OP_ge) return static_cast<std::int64_t>(left) >= static_cast<std::int64_t>(right);
  return std::nullopt;
}

/// The operations that compilers, linkers and the C library use in call frame information.
struct Evaluator {
  const StackCopy& stack;
  const registers::Values& values;
  Word frame_address = 0;

  std::optional<Word> from_register(Word number, Word offset) const {
    return number < values.size() ? std::optional(values[number] + offset) : std::nullopt;
  }

  std::optional<Word> evaluate(std::span<const Dwarf_Op> operations) const {
    std::array<Word, 8> operands{};
    std::size_t count = 0;
    for (const Dwarf_Op& operation : operations) {
      const std::uint8_t code = operation.atom;
      std::optional<Word> result;
      if (code == DW_OP_call_frame_cfa) {
        result = frame_address;
      } else if (code == DW_OP_bregx) {
        result = from_register(operation.number, operation.number2);
      } else if (code >= DW_OP_breg0 && code <= DW_OP_breg31) {
        result = from_register(Word{code} - DW_OP_breg0, operation.number);
      } else if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
        result = Word{code} - DW_OP_lit0;
      } else if (code >= DW_OP_const1u && code <= DW_OP_consts) {
        result = operation.number;
      } else if (count >= 1 && code == DW_OP_plus_uconst) {
        result = operands[--count] + operation.number;
      } else if (count >= 1 && code == DW_OP_deref) {
        result = read_word(stack, operands[--count]);
      } else if (count >= 1 && code == DW_OP_drop) {
        --count;
        continue;
      } else if (count >= 2) {
        count -= 2;
        result = combine(code, operands[count], operands[count + 1]);
      }
      if (!result || count == operands.size()) return std::nullopt;
      operands[count++] = *result;
    }
    return count == 0 ? std::nullopt : std::optional(operands[count - 1]);
  }

  std::optional<Word> value_at(std::span<const Dwarf_Op> location) const {
    if (location.back().atom == DW_OP_regx) return from_register(location.back().number, 0);
    if (location.back().atom == DW_OP_stack_value) return evaluate(location.first(location.size() - 1));
    const std::optional<Word> address = evaluate(location);
    return address ? read_word(stack, *address) : std::nullopt;
  }
};

}  // namespace

Unwound unwind_frame(Dwarf_Frame* frame, const StackCopy& stack, registers::Values& values) {
  bool is_signal_frame = false;
  const auto return_column =
      static_cast<std::size_t>(dwarf_frame_info(frame, nullptr, nullptr, &is_signal_frame));
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (return_column >= values.size() || dwarf_frame_cfa(frame, &operations, &count) != 0)
    return Unwound::failed;
  Evaluator evaluator{stack, values};
  const std::optional<Word> frame_address = evaluator.evaluate({operations, count});
  if (!frame_address) return Unwound::failed;
  evaluator.frame_address = *frame_address;

  registers::Values callers = values;
  callers[registers::stack_pointer] = *frame_address;
  for (std::size_t number = 0; number < values.size(); ++number) {
    std::array<Dwarf_Op, 3> room{};
    if (dwarf_frame_register(frame, static_cast<int>(number), room.data(), &operations, &count) != 0)
      return Unwound::failed;
    if (count == 0 && operations != nullptr && number == return_column) return Unwound::outermost;
    if (count == 0) continue;
    // In an epilogue, the rule may point below the copy at a register that is restored already.
    const std::optional<Word> value = evaluator.value_at({operations, count});
    if (!value && number == return_column) return Unwound::failed;
    callers[number] = value.value_or(callers[number]);
  }
  callers[registers::program_counter] = callers[return_column] & registers::address_mask;
  if (callers == values) return Unwound::failed;
  values = callers;
  if (values[registers::program_counter] == 0) return Unwound::outermost;
  return is_signal_frame ? Unwound::interrupted : Unwound::caller;
}

}  // namespace perfvault::recorder
