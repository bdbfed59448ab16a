find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
headrace_layer(types USES base LIBRARIES ICU::uc ICU::i18n OpenSSL::Crypto simdjson::simdjson)
