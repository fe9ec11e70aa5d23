#include "pirlift/c_api.h"

#include <cstring>

#include "tools/api/c_options.h"
#include "tools/api/internals.h"

namespace pirlift {
namespace {

static_assert(PIRLIFT_BOOL == static_cast<int>(ElementType::kBool) &&
              PIRLIFT_COMPLEX128 == static_cast<int>(ElementType::kComplex128));

// Arrays, with the C structs that point into them.
class ArrayViews {
 public:
  explicit ArrayViews(std::vector<Array> arrays) : arrays_(std::move(arrays)), levels_(arrays_.size()) {
    views_.reserve(arrays_.size());
    for (const Array& array : arrays_) {
      std::vector<pirlift_offsets>& lod = levels_[views_.size()];
      for (const std::vector<int64_t>& offsets : array.lod) lod.push_back({offsets.data(), offsets.size()});
      views_.push_back({array.name.c_str(), static_cast<int32_t>(array.type), static_cast<int32_t>(array.shape.size()),
                        array.shape.data(), array.data, nullptr, lod.data(), lod.size()});
    }
  }
  ArrayViews(const ArrayViews&) = delete;
  ArrayViews& operator=(const ArrayViews&) = delete;

  const pirlift_array* Find(size_t index) const { return index < views_.size() ? &views_[index] : nullptr; }

 private:
  std::vector<Array> arrays_;
  std::vector<std::vector<pirlift_offsets>> levels_;
  std::vector<pirlift_array> views_;
};

std::vector<Array> WithoutData(const std::vector<Port>& ports) {
  std::vector<Array> arrays;
  for (const Port& port : ports) {
    Array& array = arrays.emplace_back(Array{port.name, port.type});
    for (Size size : port.shape) array.shape.push_back(size.number().value_or(-1));
    array.lod.resize(port.lod_levels);
  }
  return arrays;
}

template <class T>
T* Given(T* pointer, std::string_view what) {
  Require(pointer != nullptr, what, " is NULL");
  return pointer;
}

template <class T>
std::span<const T> ListAt(const T* first, size_t count, std::string_view what) {
  return {count == 0 ? first : Given(first, what), count};
}

std::string BytesAt(const void* first, size_t count, std::string_view what) {
  const std::span<const char> bytes = ListAt(static_cast<const char*>(first), count, what);
  return {bytes.begin(), bytes.end()};
}

Array FromC(const pirlift_array& given) {
  Require(given.type >= PIRLIFT_BOOL && given.type <= PIRLIFT_COMPLEX128, "an input's type is ", given.type,
          ", which is no pirlift_element_type");
  Require(given.rank >= 0 && given.rank <= kMaxRank, "an input's rank is ", given.rank);
  const std::span<const int64_t> shape = ListAt(given.shape, given.rank, "an input's shape");
  Array array{.name = given.name == nullptr ? "" : given.name,
              .type = static_cast<ElementType>(given.type),
              .shape = {shape.begin(), shape.end()},
              .data = const_cast<void*>(given.data)};
  if (given.strides != nullptr) array.strides.assign(given.strides, given.strides + given.rank);
  for (const pirlift_offsets& level : ListAt(given.lod, given.lod_levels, "an input's lod")) {
    const std::span<const int64_t> offsets = ListAt(level.offsets, level.count, "a level of an input's lod");
    array.lod.emplace_back(offsets.begin(), offsets.end());
  }
  return array;
}

}  // namespace
}  // namespace pirlift

using namespace pirlift;

struct pirlift_error {
  pirlift_error_kind kind;
  std::string message;
};

struct pirlift_model {
  explicit pirlift_model(const Model& model)
      : model(model), inputs(WithoutData(model.inputs())), outputs(WithoutData(model.outputs())) {}

  Model model;
  ArrayViews inputs;
  ArrayViews outputs;
};

struct pirlift_predictor {
  Predictor predictor;
};

struct pirlift_outputs : ArrayViews {
  using ArrayViews::ArrayViews;
};

namespace {

template <class Work>
pirlift_error* Attempt(const Work& work) {
  const absl::Status status = Guarded(work);
  if (status.ok()) return nullptr;
  return new pirlift_error{absl::IsInvalidArgument(status)     ? PIRLIFT_INVALID
                           : absl::IsUnimplemented(status)     ? PIRLIFT_BLOCKED
                           : absl::IsResourceExhausted(status) ? PIRLIFT_EXHAUSTED
                                                               : PIRLIFT_INTERNAL,
                           std::string{status.message()}};
}

// Sets `*result` to a new handle of what `make` returns.
template <class Handle, class Make>
pirlift_error* Produce(Handle** result, const Make& make) {
  return Attempt([&] {
    Given(result, "the place for the result");
    *result = new Handle{Checked(make())};
  });
}

const Model& ModelOf(const pirlift_model* model) { return Given(model, "the model")->model; }

}  // namespace

const char* pirlift_version() { return Version(); }

int32_t pirlift_error_get_kind(const pirlift_error* error) { return error == nullptr ? 0 : error->kind; }
const char* pirlift_error_get_message(const pirlift_error* error) {
  return error == nullptr ? "" : error->message.c_str();
}

void pirlift_error_free(pirlift_error* error) { delete error; }
void pirlift_string_free(char* string) { delete[] string; }
void pirlift_model_free(pirlift_model* model) { delete model; }
void pirlift_predictor_free(pirlift_predictor* predictor) { delete predictor; }
void pirlift_outputs_free(pirlift_outputs* outputs) { delete outputs; }

pirlift_error* pirlift_model_load(const char* path, const char* const* options, pirlift_model** model) {
  return Produce(model, [&] { return Model::Load(Given(path, "the path"), ParseReadOptions(options)); });
}

pirlift_error* pirlift_model_load_bytes(const void* program, size_t program_size, const void* weights,
                                        size_t weights_size, const char* const* options, pirlift_model** model) {
  return Produce(model, [&] {
    return Model::FromBytes(
        {BytesAt(program, program_size, "the program"), BytesAt(weights, weights_size, "the weights")},
        ParseReadOptions(options));
  });
}

const pirlift_array* pirlift_model_get_input(const pirlift_model* model, size_t index) {
  return model == nullptr ? nullptr : model->inputs.Find(index);
}

const pirlift_array* pirlift_model_get_output(const pirlift_model* model, size_t index) {
  return model == nullptr ? nullptr : model->outputs.Find(index);
}

pirlift_error* pirlift_model_inspect(const pirlift_model* model, const char* const* options, char** json) {
  return Attempt([&] {
    Given(json, "the place for the result");
    const std::string text = Checked(ModelOf(model).Inspect(ParseInspectOptions(options))).json;
    *json = static_cast<char*>(std::memcpy(new char[text.size() + 1], text.c_str(), text.size() + 1));
  });
}

pirlift_error* pirlift_model_edit(const pirlift_model* model, const char* const* options, pirlift_model** edited) {
  return Produce(edited, [&] { return ModelOf(model).Edit(ParseEdits(options)); });
}

pirlift_error* pirlift_model_save(const pirlift_model* model, const char* path, const char* const* options) {
  return Attempt([&] { Check(ModelOf(model).Save(Given(path, "the path"), ParseWriteOptions(options))); });
}

pirlift_error* pirlift_model_compile(const pirlift_model* model, const char* const* options,
                                     pirlift_predictor** predictor) {
  return Produce(predictor, [&] { return ModelOf(model).Compile(ParsePredictorOptions(options)); });
}

pirlift_error* pirlift_predictor_run(const pirlift_predictor* predictor, const pirlift_array* inputs,
                                     size_t input_count, pirlift_outputs** outputs) {
  return Produce(outputs, [&] {
    std::vector<Array> arrays;
    for (const pirlift_array& input : ListAt(inputs, input_count, "the list of inputs")) arrays.push_back(FromC(input));
    return Given(predictor, "the predictor")->predictor.Run(arrays);
  });
}

const pirlift_array* pirlift_outputs_get(const pirlift_outputs* outputs, size_t index) {
  return outputs == nullptr ? nullptr : outputs->Find(index);
}
