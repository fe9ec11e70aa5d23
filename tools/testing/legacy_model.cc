#include "pirlift/checks.h"
#include "tools/api/internals.h"
#include "tools/testing/legacy_builder.h"

namespace pirlift::testing {
namespace {

std::vector<SlotDesc> SlotsOf(const LegacyModel::Slots& slots) {
  std::vector<SlotDesc> converted;
  for (const auto& [name, variables] : slots) converted.push_back({name, variables});
  return converted;
}

}  // namespace

struct LegacyModel::Impl {
  template <class Work>
  void Try(std::string_view name, const Work& work) {
    const absl::Status status = Guarded(work);
    if (!status.ok()) first_fault.Update({status.code(), Text(Quoted(name), ": ", std::string{status.message()})});
  }

  LegacyBuilder builder;
  absl::Status first_fault;
};

LegacyModel::LegacyModel(int64_t version) : impl_(std::make_unique<Impl>(Impl{LegacyBuilder(version)})) {}
LegacyModel::LegacyModel(const LegacyModel& other) : impl_(std::make_unique<Impl>(*other.impl_)) {}
LegacyModel::~LegacyModel() = default;

LegacyModel& LegacyModel::operator=(const LegacyModel& other) {
  *impl_ = *other.impl_;
  return *this;
}

LegacyModel& LegacyModel::Input(const std::string& name, ElementType type, const std::vector<int64_t>& shape,
                                int lod_levels) {
  impl_->Try(name, [&] { impl_->builder.Input(name, ToDType(type), shape, lod_levels); });
  return *this;
}

LegacyModel& LegacyModel::Weight(const Array& weight) {
  impl_->Try(weight.name, [&] { impl_->builder.Weight(weight.name, BorrowTensor(weight).Clone()); });
  return *this;
}

LegacyModel& LegacyModel::Op(const std::string& type, const Slots& inputs, const Slots& outputs,
                             const Attributes& attributes) {
  LegacyBuilder::Attrs attrs;
  for (const auto& [name, value] : attributes) attrs.emplace_back(name, ToAttribute(value));
  impl_->builder.Op(type, SlotsOf(inputs), SlotsOf(outputs), attrs);
  return *this;
}

LegacyModel& LegacyModel::Output(const std::string& name) {
  impl_->builder.Output(name);
  return *this;
}

absl::StatusOr<Model> LegacyModel::Build() const {
  if (!impl_->first_fault.ok()) return impl_->first_fault;
  return Guarded([&] { return Internals::ModelOf(impl_->builder.Translate()); });
}

}  // namespace pirlift::testing
